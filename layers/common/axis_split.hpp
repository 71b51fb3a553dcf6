#pragma once

#include <algorithm>

#include "infer/blob.hpp"

namespace infer::layers {

/// A blob seen as three axes: those before some chosen axes, the chosen ones, and those after.
struct AxisSplit {
  int outer;
  int middle;
  int inner;

  /// The middle is axes [first, end). Axes that the blob lacks count as 1.
  static AxisSplit Of(const Blob& blob, int first, int end) {
    first = std::min(first, blob.num_axes());
    end = std::min(end, blob.num_axes());
    return {blob.count(0, first), blob.count(first, end), blob.count(end)};
  }

  static AxisSplit Of(const Blob& blob, int axis) { return Of(blob, axis, axis + 1); }

  int index(int o, int m, int i) const { return (o * middle + m) * inner + i; }

  /// Calls `visit(index, m)` for each value in order, where m is its index in the middle.
  template <class Visit>
  void ForEach(const Visit& visit) const {
    for (int o = 0; o < outer; ++o) {
      for (int m = 0; m < middle; ++m) {
        for (int i = 0; i < inner; ++i) visit(index(o, m, i), m);
      }
    }
  }
};

}  // namespace infer::layers
