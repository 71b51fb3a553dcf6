#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "layers/common/axis_split.hpp"

namespace infer::layers {

/// Reshapes `probabilities`, and sets it to the softmax of `scores` over the middle of `classes`.
inline void ComputeSoftmax(const Blob& scores, const AxisSplit& classes, Blob& probabilities) {
  probabilities.ReshapeLike(scores);
  const float* x = scores.cpu_data();
  float* y = probabilities.mutable_cpu_data();
  for (int o = 0; o < classes.outer; ++o) {
    for (int i = 0; i < classes.inner; ++i) {
      const auto at = [&](int m) { return classes.index(o, m, i); };
      // Taking off the largest changes nothing, and keeps exp from overflowing.
      float largest = -std::numeric_limits<float>::infinity();
      for (int m = 0; m < classes.middle; ++m) largest = std::max(largest, x[at(m)]);
      double sum = 0;
      for (int m = 0; m < classes.middle; ++m) sum += y[at(m)] = std::exp(x[at(m)] - largest);
      for (int m = 0; m < classes.middle; ++m) y[at(m)] /= static_cast<float>(sum);
    }
  }
}

}  // namespace infer::layers
