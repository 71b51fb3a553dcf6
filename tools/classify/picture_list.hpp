#pragma once

#include <filesystem>
#include <string>

#include "tools/pictures/sources.hpp"

namespace classify {

/// Reads Caffe's list of `path class` lines. `root` is put in front of every path; if it is empty,
/// relative paths start at the list's folder, or else at the working directory. A path that does
/// not exist as its bytes are written is converted from `encoding`, as labels are. Throws, with the
/// line, unless each class is one of the network's `classes`. If that is 0, any whole number will
/// do.
pictures::SourceList ReadPictureList(const std::filesystem::path& list,
                                     const std::filesystem::path& root, int classes,
                                     const std::string& encoding);

}  // namespace classify
