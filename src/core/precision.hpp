#pragma once

// The names of the precisions in flags, in reports and in Python.

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>

#include "infer/device.hpp"

namespace infer::internal {

inline constexpr std::array<std::string_view, 4> kPrecisionNames = {"fp32", "tf32", "fp16", "int8"};

inline std::string_view PrecisionName(Precision precision) {
  return kPrecisionNames.at(static_cast<std::size_t>(precision));
}

inline std::optional<Precision> PrecisionNamed(std::string_view name) {
  const auto* found = std::ranges::find(kPrecisionNames, name);
  if (found == kPrecisionNames.end()) return std::nullopt;
  return static_cast<Precision>(found - kPrecisionNames.begin());
}

}  // namespace infer::internal
