#pragma once

#include "src/gpu/kernels/fast/common.hpp"
#include "src/gpu/kernels/kernel.hpp"

namespace infer::gpu::fast {

/// A thread for each 16 bytes of the output.
struct PadChannels : Independent<> {
  static constexpr int N = kWidth<float>;

  PadChannelsKernel op;
  Divisor vectors;

  explicit PadChannels(const PadChannelsKernel& padding)
      : Independent{padding.pixels * (padding.out.stride / N)},
        op(padding),
        vectors(op.out.stride / N) {}

  template <class Thread>
  INFER_DEVICE void operator()(const Thread& thread, Shared& /*shared*/) const {
    const int number = Number(thread);
    if (number < 0) return;
    const auto [pixel, vector] = vectors.Divide(number);
    auto values = Vector<N>::All(0);
    for (int i = 0; i < N; ++i) {
      if (vector * N + i < op.channels) values[i] = *op.in.Address<float>(pixel, vector * N + i);
    }
    Store(values, op.out.Address<float>(pixel, vector * N));
  }
};

}  // namespace infer::gpu::fast
