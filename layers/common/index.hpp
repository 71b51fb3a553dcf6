#pragma once

#include <fmt/format.h>

#include <string_view>

#include "infer/error.hpp"

namespace infer::layers {

/// A blob's value as an index among `count` things. As in Caffe, a fraction is dropped. `what`
/// names the value in the error for one that is out of range.
inline int ToIndex(float value, int count, std::string_view what) {
  if (count > 0 && value > -1 && static_cast<double>(value) < count) return static_cast<int>(value);
  throw Error(fmt::format("{} {} is outside the range 0 to {}", what, value, count - 1));
}

}  // namespace infer::layers
