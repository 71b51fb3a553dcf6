#include "src/core/joined.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace infer::internal {

std::string Joined(std::span<const int> values, std::string_view separator) {
  return fmt::format("{}", fmt::join(values, separator));
}

std::string Joined(std::span<const float> values, std::string_view separator) {
  return fmt::format("{}", fmt::join(values, separator));
}

}  // namespace infer::internal
