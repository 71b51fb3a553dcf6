#pragma once

// Convolution with one filter for each channel, and its whole epilogue. The weights are laid out as
// [tap][channel], so that they load as the input does. Neighbouring windows overlap in the cache.

#include "src/gpu/kernels/fast/common.hpp"
#include "src/gpu/kernels/kernel.hpp"

namespace infer::gpu::fast {

/// Any window, in either direction: a thread for each N channels of each output pixel.
template <class T, int N>
struct Depthwise : Independent<> {
  ConvolveKernel op;
  Positions positions;
  Divisor y_stride;
  Divisor x_stride;

  explicit Depthwise(const ConvolveKernel& convolution)
      : Independent{convolution.count / N},
        op(convolution),
        positions(op.to.h, op.to.w, op.channels / N),
        y_stride(op.window.y.stride),
        x_stride(op.window.x.stride) {}

  /// As ConvolveKernel::Source, for a padded input whose length fits an int.
  INFER_DEVICE int Source(const plan::Slide& slide, const Divisor& stride, int index, int tap,
                          int length) const {
    const int reach = tap * slide.dilation - slide.pad;
    if (op.transposed) {
      if (index < reach) return -1;
      const auto [source, phase] = stride.Divide(index - reach);
      return phase == 0 && source < length ? source : -1;
    }
    const int source = index * slide.stride + reach;
    return source < length ? source : -1;
  }

  template <class Thread>
  INFER_DEVICE void operator()(const Thread& thread, Shared& /*shared*/) const {
    const int number = Number(thread);
    if (number < 0) return;
    const Positions::Position at = positions.Of(number);
    const int channel = at.vector * N;
    auto sum = Vector<N>::All(0);
    for (int ky = 0; ky < op.window.y.kernel; ++ky) {
      const int y = Source(op.window.y, y_stride, at.y, ky, op.from.h);
      if (y < 0) continue;
      for (int kx = 0; kx < op.window.x.kernel; ++kx) {
        const int x = Source(op.window.x, x_stride, at.x, kx, op.from.w);
        if (x < 0) continue;
        const int pixel = (at.picture * op.from.h + y) * op.from.w + x;
        sum.AddProduct(Load<N>(op.in.Address<T>(pixel, channel)),
                       Load<N>(op.weights.Address<T>(ky * op.window.x.kernel + kx, channel)));
      }
    }
    Finish<T>(sum, op.epilogue, op.out, (at.picture * op.to.h + at.y) * op.to.w + at.x, channel);
  }
};

/// A thread computes four adjacent pixels, and loads each input and weight that they share once.
template <class T, int kTaps, int kStride>
struct DepthwiseFourPixels : Independent<128> {
  static constexpr int N = kWidth<T>;
  static constexpr int kPixels = 4;
  static constexpr int kSpan = (kPixels - 1) * kStride + kTaps;

  ConvolveKernel op;
  Positions positions;

  explicit DepthwiseFourPixels(const ConvolveKernel& convolution)
      : Independent{convolution.count / N / convolution.to.w * DivideUp(convolution.to.w, kPixels)},
        op(convolution),
        positions(op.to.h, DivideUp(op.to.w, kPixels), op.channels / N) {}

  template <class Thread>
  INFER_DEVICE void operator()(const Thread& thread, Shared& /*shared*/) const {
    const int number = Number(thread);
    if (number < 0) return;
    const Positions::Position at = positions.Of(number);
    const int channel = at.vector * N, first = at.x * kPixels;
    const int left = first * kStride - op.window.x.pad;
    Vector<N> sums[kPixels] = {};
    for (int ky = 0; ky < op.window.y.kernel; ++ky) {
      const int y = at.y * op.window.y.stride + ky * op.window.y.dilation - op.window.y.pad;
      if (y < 0 || y >= op.from.h) continue;
      const int row = (at.picture * op.from.h + y) * op.from.w;
      Vector<N> weights[kTaps];
      INFER_UNROLL
      for (int kx = 0; kx < kTaps; ++kx)
        weights[kx] = Load<N>(op.weights.Address<T>(ky * kTaps + kx, channel));
      INFER_UNROLL
      for (int column = 0; column < kSpan; ++column) {
        // Selecting zeros, where a branch would do, lets all loads of a row be in flight at once.
        const int x = left + column;
        const bool inside = x >= 0 && x < op.from.w;
        Vector<N> values = Load<N>(op.in.Address<T>(row + (inside ? x : 0), channel));
        for (int i = 0; i < N; ++i) values[i] = inside ? values[i] : 0;
        INFER_UNROLL
        for (int p = 0; p < kPixels; ++p) {
          const int kx = column - p * kStride;
          if (kx >= 0 && kx < kTaps) sums[p].AddProduct(values, weights[kx]);
        }
      }
    }
    const int pixel = (at.picture * op.to.h + at.y) * op.to.w + first;
    INFER_UNROLL
    for (int p = 0; p < kPixels; ++p) {
      if (p < op.to.w - first) Finish<T>(sums[p], op.epilogue, op.out, pixel + p, channel);
    }
  }
};

template <class Launcher>
void Launch(const ConvolveKernel& op, bool four_pixels, Launcher& launcher) {
  if (!four_pixels) {
    return ForTypeAndWidth(op.out, op.channels, IsAligned(op),
                           [&]<class T, int N>() { launcher.Blocks(Depthwise<T, N>(op)); });
  }
  const auto launch = [&]<class T, int kTaps>() {
    op.window.x.stride == 1 ? launcher.Blocks(DepthwiseFourPixels<T, kTaps, 1>(op))
                            : launcher.Blocks(DepthwiseFourPixels<T, kTaps, 2>(op));
  };
  ForType(op.out, [&]<class T>() {
    op.window.x.kernel == 3 ? launch.template operator()<T, 3>()
                            : launch.template operator()<T, 5>();
  });
}

}  // namespace infer::gpu::fast
