#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "infer/net.hpp"
#include "tools/pictures/sources.hpp"

namespace classify {

/// Runs pictures whose classes are known with each of the usual preprocessings. Prints the best as
/// a settings file, with the accuracies of the others in its comments. Returns how many pictures
/// could not be read.
std::size_t FindPreprocessing(const infer::Net& net, const std::string& blob,
                              std::span<const pictures::Source> sources);

}  // namespace classify
