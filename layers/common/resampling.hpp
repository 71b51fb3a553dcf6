#pragma once

#include "layers/common/builtin.hpp"

namespace infer::layers {

/// What plan::Resample computes, on NCHW blobs.
inline void ResamplePlanes(const plan::Resample& resample, const Blob& in, Blob& out) {
  const auto mix = [](const plan::Blend& blend, const auto& at) {
    return blend.share == 0
               ? at(blend.first)
               : at(blend.first) * (1 - blend.share) + at(blend.first + 1) * blend.share;
  };
  const float* plane = in.cpu_data();
  float* y = out.mutable_cpu_data();
  const int width = in.width();
  for (int p = 0; p < in.count(0, 2); ++p, plane += in.count(2)) {
    for (const plan::Blend& row : resample.rows) {
      for (const plan::Blend& column : resample.columns) {
        *y++ = mix(row,
                   [&](int r) { return mix(column, [&](int c) { return plane[r * width + c]; }); });
      }
    }
  }
}

}  // namespace infer::layers
