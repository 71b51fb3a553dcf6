#pragma once

#include "src/gpu/kernels/fast/common.hpp"
#include "src/gpu/kernels/simple/operations.hpp"

namespace infer::gpu::fast {

/// Softmax and L2 normalisation. A group of threads, from one to a whole block, shares each pixel.
/// The second and third passes over it find it in the cache.
template <class T, int N>
struct Normalize {
  static constexpr int kLog2Threads = 8;
  static constexpr int kThreads = 1 << kLog2Threads;

  /// For each warp. The two reductions have an array each, so no barrier is needed between them.
  struct Shared {
    float largest[kThreads / kWarp];
    float sum[kThreads / kWarp];
  };

  NormalizeKernel op;
  int pixels;
  int vectors;
  int log2_group;

  explicit Normalize(const NormalizeKernel& normalize)
      : op(normalize),
        pixels(op.count / op.channels),
        vectors(op.channels / N),
        log2_group(Log2Up(DivideUp(vectors, 2), kLog2Threads)) {}

  int blocks() const { return DivideUp(pixels, kThreads >> log2_group); }

  /// Gives every thread of a group the maximum or the sum of their values.
  template <class Thread>
  INFER_DEVICE float Reduce(const Thread& thread, bool maximum, float value, float* of_warp) const {
    const int group = 1 << log2_group;
    for (int mask = 1; mask < group && mask < kWarp; mask *= 2)
      value = Accumulate(maximum, value, thread.ShuffleXor(value, mask));
    if (group <= kWarp) return value;
    if (thread.index() % kWarp == 0) of_warp[thread.index() / kWarp] = value;
    thread.Sync();
    const int first = (thread.index() & -group) / kWarp;
    value = of_warp[first];
    for (int warp = 1; warp < group / kWarp; ++warp)
      value = Accumulate(maximum, value, of_warp[first + warp]);
    return value;
  }

  template <class Thread>
  INFER_DEVICE void operator()(const Thread& thread, Shared& shared) const {
    const unsigned group = 1U << log2_group, first = thread.index() & (group - 1);
    const int pixel = thread.block() * (kThreads >> log2_group) + (thread.index() >> log2_group);
    const unsigned end = pixel < pixels ? vectors : 0;  // Idle threads take part in the reductions.

    float largest = -FLT_MAX;
    if (op.softmax) {
      for (unsigned v = first; v < end; v += group) {
        const Vector<N> x = Load<N>(op.in.Address<T>(pixel, v * N));
        for (int i = 0; i < N; ++i) largest = fmaxf(largest, x[i]);
      }
      largest = Reduce(thread, true, largest, shared.largest);
    }
    LongSum sum;
    for (unsigned v = first; v < end; v += group) {
      const Vector<N> x = Load<N>(op.in.Address<T>(pixel, v * N));
      for (int i = 0; i < N; ++i) sum.Add(op.Summand(op.Term(x[i], largest)));
    }
    const float factor = 1 / op.Total(Reduce(thread, false, sum.total, shared.sum));
    for (unsigned v = first; v < end; v += group) {
      Vector<N> x = Load<N>(op.in.Address<T>(pixel, v * N));
      for (int i = 0; i < N; ++i) x[i] = op.Term(x[i], largest) * factor;
      Store(x, op.out.Address<T>(pixel, v * N));
    }
  }
};

/// A thread reads its N channels and the N on either side, which hold all their neighbours.
template <class T, int N>
struct Lrn : Independent<> {
  static constexpr int kMostReach = 4;

  LrnKernel op;
  Divisor vectors;
  float alpha_for_each = op.lrn.alpha / static_cast<float>(op.lrn.size);

  explicit Lrn(const LrnKernel& lrn)
      : Independent{lrn.count / N}, op(lrn), vectors(lrn.channels / N) {}

  /// Nearly all models have a beta of 0.75, for which two roots cost far less than a power.
  INFER_DEVICE float Weight(float squares) const {
    if (op.lrn.beta != 0.75F) return op.Weight(squares);
    const float root = InverseRoot(op.lrn.k + alpha_for_each * squares);
    return root * sqrtf(root);
  }

  template <class Thread>
  INFER_DEVICE void operator()(const Thread& thread, Shared& /*shared*/) const {
    const int number = Number(thread);
    if (number < 0) return;
    const auto [pixel, vector] = vectors.Divide(number);
    const T* own = op.in.Address<T>(pixel, vector * N);
    Vector<N> x = Load<N>(own), before = Vector<N>::All(0), after = before;
    if (vector > 0) before = Load<N>(own - N);
    if (vector + 1 < vectors.value()) after = Load<N>(own + N);
    float squares[3 * N];
    for (int i = 0; i < N; ++i) {
      squares[i] = before[i] * before[i];
      squares[N + i] = x[i] * x[i];
      squares[2 * N + i] = after[i] * after[i];
    }
    INFER_UNROLL
    for (int i = 0; i < N; ++i) {
      float sum = squares[N + i];
      for (int reach = 1; reach <= kMostReach; ++reach) {
        if (2 * reach < op.lrn.size) sum += squares[N + i - reach] + squares[N + i + reach];
      }
      x[i] *= Weight(sum);
    }
    Store(x, op.out.Address<T>(pixel, vector * N));
  }
};

template <class Launcher>
void Launch(const NormalizeKernel& op, Launcher& launcher) {
  ForTypeAndWidth(op.out, op.channels, op.in.aligned() && op.out.aligned(),
                  [&]<class T, int N>() { launcher.Blocks(Normalize<T, N>(op)); });
}

template <class Launcher>
void Launch(const LrnKernel& op, Launcher& launcher) {
  ForType(op.out, [&]<class T>() { launcher.Blocks(Lrn<T, kWidth<T>>(op)); });
}

}  // namespace infer::gpu::fast
