#pragma once

#include <span>
#include <string>
#include <string_view>

namespace infer::internal {

// fmt::join for numbers, compiled once. It adds seconds to the build of each file that calls it.

std::string Joined(std::span<const int> values, std::string_view separator = ", ");
std::string Joined(std::span<const float> values, std::string_view separator = ", ");

}  // namespace infer::internal
