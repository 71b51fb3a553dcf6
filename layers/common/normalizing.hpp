#pragma once

#include <cmath>

#include "layers/common/axis_split.hpp"
#include "layers/common/builtin.hpp"

namespace infer::layers {

/// Divides each run of values along `axes` by its length: the root of `eps` plus their squares, or
/// with `manhattan` the sum of `eps` and their magnitudes. `lengths` gets those, unless it is null.
inline void DivideByLength(const Blob& bottom, plan::Axes axes, float eps, Blob& top,
                           bool manhattan = false, float* lengths = nullptr) {
  const float* x = bottom.cpu_data();
  float* y = top.mutable_cpu_data();
  const auto blob = AxisSplit::Of(bottom, axes.first, axes.end);
  for (int o = 0; o < blob.outer; ++o) {
    for (int i = 0; i < blob.inner; ++i) {
      double sum = eps;
      for (int m = 0; m < blob.middle; ++m) {
        const float value = x[blob.index(o, m, i)];
        sum += manhattan ? std::abs(value) : value * value;
      }
      const auto length = static_cast<float>(manhattan ? sum : std::sqrt(sum));
      for (int m = 0; m < blob.middle; ++m)
        y[blob.index(o, m, i)] = x[blob.index(o, m, i)] / length;
      if (lengths != nullptr) *lengths++ = length;
    }
  }
}

}  // namespace infer::layers
