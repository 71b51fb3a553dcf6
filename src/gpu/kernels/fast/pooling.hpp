#pragma once

#include "src/gpu/kernels/fast/common.hpp"
#include "src/gpu/kernels/simple/operations.hpp"

namespace infer::gpu::fast {

/// The sums or the maxima of N channels.
template <int N>
struct Pooled {
  bool maximum;
  LongSum lanes[N];

  INFER_DEVICE explicit Pooled(bool takes_maximum) : maximum(takes_maximum) {
    for (int i = 0; i < N; ++i) lanes[i].total = maximum ? -FLT_MAX : 0;
  }

  INFER_DEVICE void Take(const Vector<N>& values) {
    if (maximum) {
      for (int i = 0; i < N; ++i) lanes[i].total = fmaxf(lanes[i].total, values[i]);
    } else {
      for (int i = 0; i < N; ++i) lanes[i].Add(values[i]);
    }
  }

  INFER_DEVICE Vector<N> result() const {
    Vector<N> totals;
    for (int i = 0; i < N; ++i) totals[i] = lanes[i].total;
    return totals;
  }
};

/// A thread for each N channels of each window. With a kSide, it takes only maxima, of windows of
/// at most kSide x kSide.
template <class T, int N, int kSide = 0>
struct WindowPool : Independent<> {
  PoolKernel op;
  Positions positions;

  explicit WindowPool(const PoolKernel& pool)
      : Independent{pool.count / N}, op(pool), positions(op.to.h, op.to.w, op.channels / N) {}

  /// For a window that is not empty.
  INFER_DEVICE Vector<N> Pool(const Positions::Position& at, const Cover& ys,
                              const Cover& xs) const {
    Pooled<N> pooled(kSide > 0 || op.takes_maximum());
    const auto take = [&](int y, int x) {
      pooled.Take(
          Load<N>(op.in.Address<T>((at.picture * op.from.h + y) * op.from.w + x, at.vector * N)));
    };
    if constexpr (kSide > 0) {
      // A smaller window repeats its last row or column, so that there are no branches, and all
      // loads are in flight at once.
      INFER_UNROLL
      for (int tap = 0; tap < kSide * kSide; ++tap) {
        take(ys.begin + std::min(tap / kSide, ys.end - 1 - ys.begin),
             xs.begin + std::min(tap % kSide, xs.end - 1 - xs.begin));
      }
    } else {
      for (int y = ys.begin; y < ys.end; ++y) {
        for (int x = xs.begin; x < xs.end; ++x) take(y, x);
      }
    }
    if (pooled.maximum) return pooled.result();
    return 1 / (static_cast<float>(ys.padded) * static_cast<float>(xs.padded)) * pooled.result();
  }

  template <class Thread>
  INFER_DEVICE void operator()(const Thread& thread, Shared& /*shared*/) const {
    const int number = Number(thread);
    if (number < 0) return;
    const Positions::Position at = positions.Of(number);
    const Cover ys(op.pooling.window.y, at.y, op.from.h), xs(op.pooling.window.x, at.x, op.from.w);
    Store(ys.empty() || xs.empty() ? Vector<N>::All(0) : Pool(at, ys, xs),
          op.out.Address<T>((at.picture * op.to.h + at.y) * op.to.w + at.x, at.vector * N));
  }
};

/// A block pools up to 128 bytes of channels over a whole picture. Its threads share out the
/// pixels, and combine their results by shuffles and then through shared memory.
template <class T, int N>
struct GlobalPool {
  static constexpr int kThreads = 256;
  static constexpr int kLog2MostLanes = N > 1 ? 3 : 5;

  struct Shared {
    Vector<N> of_warp[kThreads / kWarp][1 << kLog2MostLanes];
  };

  PoolKernel op;
  int log2_lanes;  // The threads that read one pixel.
  Divisor blocks_in_picture;

  explicit GlobalPool(const PoolKernel& pool)
      : op(pool),
        log2_lanes(Log2Up(op.channels / N, kLog2MostLanes)),
        blocks_in_picture(DivideUp(op.channels / N, 1 << log2_lanes)) {}

  int blocks() const { return op.count / op.channels * blocks_in_picture.value(); }

  template <class Thread>
  INFER_DEVICE void operator()(const Thread& thread, Shared& shared) const {
    const auto [picture, part] = blocks_in_picture.Divide(thread.block());
    const int lanes = 1 << log2_lanes, lane = thread.index() & (lanes - 1);
    const int channel = (part * lanes + lane) * N;
    const bool maximum = op.takes_maximum();
    const unsigned pixels = channel < op.channels ? op.from.area() : 0;

    Pooled<N> pooled(maximum);
    for (unsigned pixel = thread.index() >> log2_lanes; pixel < pixels;
         pixel += kThreads >> log2_lanes)
      pooled.Take(Load<N>(op.in.Address<T>(picture * pixels + pixel, channel)));
    Vector<N> result = pooled.result();
    for (int mask = lanes; mask < kWarp; mask *= 2) {
      INFER_UNROLL
      for (int i = 0; i < N; ++i)
        result[i] = Accumulate(maximum, result[i], thread.ShuffleXor(result[i], mask));
    }
    if (thread.index() % kWarp < lanes) shared.of_warp[thread.index() / kWarp][lane] = result;
    thread.Sync();

    if (thread.index() >= lanes || pixels == 0) return;
    for (int warp = 1; warp < kThreads / kWarp; ++warp) {
      for (int i = 0; i < N; ++i)
        result[i] = Accumulate(maximum, result[i], shared.of_warp[warp][lane][i]);
    }
    if (!maximum) result = 1 / static_cast<float>(pixels) * result;
    Store(result, op.out.Address<T>(picture, channel));
  }
};

template <class Launcher>
void Launch(const PoolKernel& op, bool whole_map, Launcher& launcher) {
  ForTypeAndWidth(op.out, op.channels, op.in.aligned() && op.out.aligned(), [&]<class T, int N>() {
    if (whole_map) return launcher.Blocks(GlobalPool<T, N>(op));
    [[maybe_unused]] const int side =
        std::max(op.pooling.window.y.kernel, op.pooling.window.x.kernel);
    if constexpr (N > 1) {
      if (op.takes_maximum() && side <= 2) return launcher.Blocks(WindowPool<T, N, 2>(op));
      if (op.takes_maximum() && side == 3) return launcher.Blocks(WindowPool<T, N, 3>(op));
    }
    launcher.Blocks(WindowPool<T, N>(op));
  });
}

}  // namespace infer::gpu::fast
