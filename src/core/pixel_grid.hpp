#pragma once

#include <array>

namespace infer::internal {

/// Where the pixels of a blob lie on an earlier blob: pixel i of an axis is centred on pixel
/// `first + i * step` of that one. A crop that aligns two blobs takes its offset from this.
struct PixelGrid {
  struct Axis {
    double first = 0;
    double step = 1;

    /// That of the earlier blob on this one.
    Axis Inverse() const { return {-first / step, 1 / step}; }

    /// That of a later blob on the earlier one, given where it lies on this one.
    Axis Then(const Axis& next) const { return {first + next.first * step, step * next.step}; }
  };

  /// For the height and the width.
  using Axes = std::array<Axis, 2>;

  int origin = 0;  // The index of the layer that makes the earlier blob.
  Axes axes{};
};

}  // namespace infer::internal
