#pragma once

#include <filesystem>
#include <string>

namespace infer::format {

/// The bytes of a list or a label map. Throws, naming the file, if it cannot be read or is what a
/// failed download leaves.
std::string ReadTextFile(const std::filesystem::path& file);

}  // namespace infer::format
