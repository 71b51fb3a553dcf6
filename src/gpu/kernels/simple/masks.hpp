#pragma once

// The simple kernels that find the indices of maxima, and put values there.

#include "src/gpu/kernels/simple/operations.hpp"

namespace infer::gpu {

struct LocateKernel {
  int count;
  PoolKernel pool;

  INFER_HOST_DEVICE void operator()(int i) const {
    const int pixel = i / pool.channels, channel = i % pool.channels;
    pool.out.Store(pixel, channel, static_cast<float>(pool.Pool(pixel, channel).index));
  }
};

struct UnpoolKernel {
  int count;
  const plan::Interval* rows;
  const plan::Interval* columns;
  Map from;
  Map to;
  Tensor values;
  Tensor indices;
  Tensor out;

  INFER_HOST_DEVICE void operator()(int i) const {
    const int pixel = i / to.c, channel = i % to.c, row = pixel / to.w;
    const plan::Interval ys = rows[row % to.h], xs = columns[pixel % to.w];
    const auto here = static_cast<float>(pixel % (to.h * to.w));
    float result = 0;
    for (int y = ys.begin; y < ys.end; ++y) {
      for (int x = xs.begin; x < xs.end; ++x) {
        const int source = (row / to.h * from.h + y) * from.w + x;
        if (indices.Load(source, channel) == here) result = values.Load(source, channel);
      }
    }
    out.Store(pixel, channel, result);
  }
};

struct ZeroKernel {
  int count;
  int channels;
  Tensor out;

  INFER_HOST_DEVICE void operator()(int i) const { out.Store(i / channels, i % channels, 0); }
};

/// One thread walks through each channel of each picture, since the last value for an index has to
/// win. `strays` gets the first of its indices that is outside the output, or -1.
struct ScatterKernel {
  int count;
  int channels;
  int in_area;
  int out_area;
  Tensor values;
  Tensor indices;
  Tensor out;
  float* strays;

  INFER_HOST_DEVICE void operator()(int i) const {
    const int picture = i / channels, channel = i % channels;
    float stray = -1;
    for (int pixel = picture * in_area; pixel < (picture + 1) * in_area; ++pixel) {
      const float index = indices.Load(pixel, channel);
      if (index >= 0 && static_cast<double>(index) < out_area) {
        out.Store(picture * out_area + static_cast<int>(index), channel,
                  values.Load(pixel, channel));
      } else if (stray == -1) {
        stray = index;
      }
    }
    strays[i] = stray;
  }
};

}  // namespace infer::gpu
