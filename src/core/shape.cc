#include "src/core/shape.hpp"

#include <fmt/format.h>

#include "infer/error.hpp"
#include "src/core/joined.hpp"
#include "src/core/limits.hpp"

namespace infer::internal {

void CheckAxes(std::size_t axes) {
  if (axes > limits::kAxes)
    throw Error(fmt::format("a shape exceeds the limit of {} axes", limits::kAxes));
}

int CheckedCount(std::span<const int> shape) {
  CheckAxes(shape.size());
  // Empty axes are passed over, so that the product of any part of an accepted shape fits too.
  std::int64_t product = 1;
  bool empty = false;
  for (const int length : shape) {
    if (length < 0) throw Error(fmt::format("shape {} has a negative axis", Dimensions(shape)));
    empty = empty || length == 0;
    if (length > 0) product *= length;
    if (product > limits::kBlobValues) {
      throw Error(fmt::format("shape {} exceeds the limit of {} values in a blob",
                              Dimensions(shape), limits::kBlobValues));
    }
  }
  return empty ? 0 : static_cast<int>(product);
}

int CheckedLength(std::int64_t length) {
  if (length < 0) throw Error(fmt::format("an axis cannot have length {}", length));
  if (length > limits::kBlobValues) {
    throw Error(
        fmt::format("an axis of length {} exceeds the limit of {}", length, limits::kBlobValues));
  }
  return static_cast<int>(length);
}

std::string Dimensions(std::span<const int> shape) {
  return shape.empty() ? "scalar" : Joined(shape, "x");
}

}  // namespace infer::internal
