#pragma once

#include <span>
#include <string>
#include <string_view>

namespace infer::internal {

// Lists of numbers as text. Calling fmt::join directly adds seconds to the build of each file.

std::string Joined(std::span<const int> values, std::string_view separator = ", ");
std::string Joined(std::span<const float> values, std::string_view separator = ", ");

}  // namespace infer::internal
