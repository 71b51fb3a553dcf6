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

/// For the usual windows, of kTaps x kTaps. A thread computes kPixels adjacent pixels, and loads
/// each input and weight that they share once. It has no branches, so that many loads are in
/// flight.
template <class T, int kTaps, int kStride, int kPixels>
struct UnrolledDepthwise : Independent<128> {
  static constexpr int N = kWidth<T>;
  static constexpr int kLeastBlocks = 4;  // Left to itself, nvcc saves registers by loading late.
  static constexpr int kSpan = (kPixels - 1) * kStride + kTaps;

  ConvolveKernel op;
  Positions positions;

  explicit UnrolledDepthwise(const ConvolveKernel& convolution)
      : Independent{convolution.count / N / convolution.to.w * DivideUp(convolution.to.w, kPixels)},
        op(convolution),
        positions(op.to.h, DivideUp(op.to.w, kPixels), op.channels / N) {}

  INFER_DEVICE void AddRow(const Positions::Position& at, int ky,
                           Vector<N> (&sums)[kPixels]) const {
    const int channel = at.vector * N, left = at.x * kPixels * op.window.x.stride - op.window.x.pad;
    const int y = at.y * op.window.y.stride + ky * op.window.y.dilation - op.window.y.pad;
    const bool has_row = IsBelow(y, op.from.h);
    const int row = (at.picture * op.from.h + (has_row ? y : 0)) * op.from.w;
    Vector<N> weights[kTaps];
    INFER_UNROLL
    for (int kx = 0; kx < kTaps; ++kx)
      weights[kx] = Load<N>(op.weights.Address<T>(ky * kTaps + kx, channel));
    INFER_UNROLL
    for (int column = 0; column < kSpan; ++column) {
      const int x = left + column;
      const Vector<N> values =
          LoadIf<N>(has_row && IsBelow(x, op.from.w), op.in.Address<T>(row + x, channel));
      INFER_UNROLL
      for (int p = 0; p < kPixels; ++p) {
        const int kx = column - p * kStride;
        if (kx >= 0 && kx < kTaps) sums[p].AddProduct(values, weights[kx]);
      }
    }
  }

  template <class Thread>
  INFER_DEVICE void operator()(const Thread& thread, Shared& /*shared*/) const {
    const int number = Number(thread);
    if (number < 0) return;
    const Positions::Position at = positions.Of(number);
    const int channel = at.vector * N;
    const Vector<N> bias = LoadBias<N>(op.epilogue, channel);
    Vector<N> sums[kPixels] = {};
    if constexpr (kTaps == 3) {
      INFER_UNROLL
      for (int ky = 0; ky < kTaps; ++ky) AddRow(at, ky, sums);
    } else {
      INFER_NO_UNROLL
      for (int ky = 0; ky < kTaps; ++ky) AddRow(at, ky, sums);
    }
    const int first = at.x * kPixels, pixel = (at.picture * op.to.h + at.y) * op.to.w + first;
    INFER_UNROLL
    for (int p = 0; p < kPixels; ++p) {
      if (p < op.to.w - first)
        FinishAfterBias<T>(sums[p] + bias, op.epilogue, op.out, pixel + p, channel);
    }
  }
};

template <class T, int kTaps, class Launcher>
void LaunchUnrolled(const ConvolveKernel& op, bool four_pixels, Launcher& launcher) {
  if (!four_pixels) return launcher.Blocks(UnrolledDepthwise<T, kTaps, 1, 1>(op));
  op.window.x.stride == 1 ? launcher.Blocks(UnrolledDepthwise<T, kTaps, 1, 4>(op))
                          : launcher.Blocks(UnrolledDepthwise<T, kTaps, 2, 4>(op));
}

template <class Launcher>
void Launch(const ConvolveKernel& op, bool four_pixels, Launcher& launcher) {
  if (!HasUnrolledKernel(op)) {
    return ForTypeAndWidth(op.out, op.channels, IsAligned(op),
                           [&]<class T, int N>() { launcher.Blocks(Depthwise<T, N>(op)); });
  }
  ForType(op.out, [&]<class T>() {
    op.window.x.kernel == 3 ? LaunchUnrolled<T, 3>(op, four_pixels, launcher)
                            : LaunchUnrolled<T, 5>(op, four_pixels, launcher);
  });
}

}  // namespace infer::gpu::fast
