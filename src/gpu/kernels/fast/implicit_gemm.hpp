#pragma once

// Convolution as a matrix product whose left operand is never stored: a row is an output pixel's
// window, and is gathered from the input on its way into shared memory. A column is an output
// channel's filter. The whole epilogue is fused.

#include <climits>

#include "src/gpu/kernels/fast/warp_product.hpp"
#include "src/gpu/kernels/gemm_tiles.hpp"
#include "src/gpu/kernels/kernel.hpp"

namespace infer::gpu::fast {

/// A block computes one tile of the results. It walks along the rows in stages, and copies the next
/// few stages while it multiplies one. Then its warps leave their sums in shared memory, from where
/// the threads take them in the order in which the output is stored.
template <int kTile>
struct ImplicitGemm {
  static constexpr int N = kWidth<float>;
  static constexpr int kRows = kGemmTiles[kTile].rows;
  static constexpr int kColumns = kGemmTiles[kTile].columns;
  static constexpr int kWarpRows = kGemmTiles[kTile].warp_rows;
  static constexpr int kWarpColumns = kGemmTiles[kTile].warp_columns;
  static constexpr int kSplits = kGemmTiles[kTile].splits;
  static constexpr int kUnits = kGemmTiles[kTile].units;
  static constexpr int kStages = kGemmTiles[kTile].stages;
  static constexpr int kLeastBlocks = kGemmTiles[kTile].least_blocks;

  static constexpr int kWarpsAcross = kColumns / kWarpColumns;
  static constexpr int kWarpsInSplit = kRows / kWarpRows * kWarpsAcross;
  static constexpr int kThreads = kWarp * kWarpsInSplit * kSplits;

  /// A thread copies the same unit of rows that are this far apart.
  static constexpr int kCopyStride = kThreads / kUnits;
  static_assert(kRows % kCopyStride == 0 && kColumns % kCopyStride == 0);

  struct Stage {
    SharedMatrix<kRows, kUnits> windows;
    SharedMatrix<kColumns, kUnits> filters;
  };

  /// Where the window of an output pixel starts in the input, which may be in the padding.
  struct alignas(16) Window {
    const float* start;
    int y;
    int x;
  };

  struct Shared {
    union {
      Stage stages[kStages];
      // The padding spreads what a warp stores at once over the banks.
      float sums[kSplits][kRows][kColumns + 4];
    };
    Window windows[kRows];
  };

  static_assert(sizeof(Shared) <= kGemmTiles[kTile].shared_bytes());

  ConvolveKernel op;
  int pixels;
  int outputs;  // Of one group.
  int units;    // In a whole row.
  Divisor units_in_tap;
  Divisor taps_across;
  Positions positions;
  Positions tiles;  // Groups, rows of tiles, and columns of tiles.
  bool wide_stores;

  explicit ImplicitGemm(const ConvolveKernel& convolution)
      : op(convolution),
        pixels(op.count / op.channels),
        outputs(op.channels / op.groups),
        units(op.taps() * op.fine_channels_in_group() / N),
        units_in_tap(op.fine_channels_in_group() / N),
        taps_across(op.window.x.kernel),
        positions(op.to.h, op.to.w, 1),
        tiles(DivideUp(pixels, kRows), DivideUp(outputs, kColumns), 1),
        wide_stores(outputs % N == 0 && op.out.aligned() && op.epilogue.residual.aligned()) {}

  int blocks() const { return op.groups * tiles.rows.value() * tiles.columns.value(); }

  /// Where a block's tile starts.
  struct Corner {
    int group;
    int pixel;
    int output;  // Within the group.
  };

  /// Each stage needs every row's window, and there are too few registers to keep them in.
  template <class Thread>
  INFER_DEVICE void LocateWindows(const Thread& thread, const Corner& corner,
                                  Shared& shared) const {
    static_assert(kRows <= kThreads);
    if (thread.index() >= kRows) return;
    const int pixel = corner.pixel + thread.index();
    const Positions::Position at = positions.Of(std::min(pixel, pixels - 1), 0);
    const int y = at.y * op.window.y.stride - op.window.y.pad;
    const int x = at.x * op.window.x.stride - op.window.x.pad;
    // A row past the last pixel gets a window that lies wholly above the input.
    shared.windows[thread.index()] = {
        op.in.Address<float>((at.picture * op.from.h + y) * op.from.w + x,
                             corner.group * units_in_tap.value() * N),
        pixel < pixels ? y : INT_MIN, x};
  }

  /// Starts to copy the units from `first_unit` on. Those past the end of a row become zeros.
  template <class Thread>
  INFER_DEVICE void Fetch(const Thread& thread, const Corner& corner, const Window* windows,
                          int first_unit, Stage& stage) const {
    const int row = static_cast<unsigned>(thread.index()) / kUnits;
    const int slot = static_cast<unsigned>(thread.index()) % kUnits;
    const int unit = first_unit + slot;
    const auto [tap, unit_in_tap] = units_in_tap.Divide(std::min(unit, units - 1));
    const auto [ky, kx] = taps_across.Divide(tap);
    const int dy = ky * op.window.y.dilation, dx = kx * op.window.x.dilation;
    const int offset = (dy * op.from.w + dx) * op.in.stride + unit_in_tap * N;
    const int height = unit < units ? op.from.h : 0;
    Window own[kRows / kCopyStride];
    INFER_UNROLL
    for (int i = 0; i < kRows / kCopyStride; ++i) own[i] = windows[row + i * kCopyStride];
    INFER_UNROLL
    for (int i = 0; i < kRows / kCopyStride; ++i) {
      const bool inside = IsBelow(own[i].y + dy, height) && IsBelow(own[i].x + dx, op.from.w);
      thread.StartCopy(stage.windows.Unit(row, slot, i * kCopyStride), own[i].start + offset,
                       inside);
    }
    const int first = corner.output + row, columns = unit < units ? outputs - first : 0;
    const int length = units * N;
    const int start = (corner.group * outputs + first) * length + unit * N;
    const float* filter = static_cast<const float*>(op.weights.data) + start;
    INFER_UNROLL
    for (int i = 0; i < kColumns; i += kCopyStride) {
      thread.StartCopy(stage.filters.Unit(row, slot, i), filter + std::ptrdiff_t{i} * length,
                       i < columns);
    }
  }

  /// Leaves the tile's sums in shared memory, though not yet visible to other threads.
  template <class Thread>
  INFER_DEVICE void Multiply(const Thread& thread, const Corner& corner, Shared& shared) const {
    const unsigned index = thread.index(), warp = index / kWarp;
    const int split = warp / kWarpsInSplit, part = warp % kWarpsInSplit;
    WarpProduct<kWarpRows, kWarpColumns> product(index % kWarp, part / kWarpsAcross * kWarpRows,
                                                 part % kWarpsAcross * kWarpColumns);
    int fetched = 0;
    const auto fetch_into = [&](int stage) {
      if (fetched < units) Fetch(thread, corner, shared.windows, fetched, shared.stages[stage]);
      thread.EndCopyGroup();
      fetched += kUnits;
    };
    INFER_NO_UNROLL
    for (int stage = 0; stage < kStages - 1; ++stage) fetch_into(stage);
    int free = kStages - 1, full = 0;
    for (int left = units; left > 0; left -= kUnits) {
      thread.template AwaitCopies<kStages - 2>();
      thread.Sync();
      fetch_into(free);
      Stage& stage = shared.stages[full];
      INFER_NO_UNROLL
      for (int unit = split * kStepUnits; unit < std::min(left, int{kUnits});
           unit += kSplits * kStepUnits)
        product.Step(stage.windows, stage.filters, unit);
      free = full;
      full = full + 1 < kStages ? full + 1 : 0;
    }
    thread.Sync();
    product.Store(shared.sums[split]);
  }

  template <int kCount>
  INFER_DEVICE static Vector<kCount> Total(const Shared& shared, int row, int column) {
    Vector<kCount> total = Load<kCount>(&shared.sums[0][row][column]);
    INFER_UNROLL
    for (int split = 1; split < kSplits; ++split)
      total = total + Load<kCount>(&shared.sums[split][row][column]);
    return total;
  }

  /// All of a thread's loads are in flight together, while it waits for the other warps' sums.
  template <class Thread>
  INFER_DEVICE void WriteWide(const Thread& thread, const Corner& corner, Shared& shared) const {
    constexpr int kAcross = kColumns / N, kDown = kThreads / kAcross;
    constexpr int kRounds = (kRows + kDown - 1) / kDown;
    const unsigned index = thread.index();
    const int row = index / kAcross, column = index % kAcross * N;
    const int channel = corner.group * outputs + corner.output + column;
    const int rows =
        corner.output + column < outputs ? std::min(pixels - corner.pixel, int{kRows}) : 0;
    const Epilogue& epilogue = op.epilogue;
    const Vector<N> bias = LoadBias<N>(epilogue, row < rows ? channel : 0);
    Vector<N> residuals[kRounds] = {};
    INFER_UNROLL
    for (int i = 0; i < kRounds; ++i) {
      if (epilogue.residual.data == nullptr || row + i * kDown >= rows) continue;
      residuals[i] =
          Load<N>(epilogue.residual.Address<float>(corner.pixel + row + i * kDown, channel));
    }
    thread.Sync();
    INFER_UNROLL
    for (int i = 0; i < kRounds; ++i) {
      if (row + i * kDown >= rows) continue;
      const Vector<N> x = Total<N>(shared, row + i * kDown, column) + bias + residuals[i];
      Store(Activate(x, epilogue, channel),
            op.out.Address<float>(corner.pixel + row + i * kDown, channel));
    }
  }

  template <class Thread>
  INFER_DEVICE void WriteNarrow(const Thread& thread, const Corner& corner, Shared& shared) const {
    thread.Sync();
    INFER_NO_UNROLL
    for (unsigned at = thread.index(); at < kRows * kColumns; at += kThreads) {
      const int row = at / kColumns, column = at % kColumns;
      if (row >= pixels - corner.pixel || column >= outputs - corner.output) continue;
      Finish<float>(Total<1>(shared, row, column), op.epilogue, op.out, corner.pixel + row,
                    corner.group * outputs + corner.output + column);
    }
  }

  template <class Thread>
  INFER_DEVICE void operator()(const Thread& thread, Shared& shared) const {
    const Positions::Position tile = tiles.Of(thread.block(), 0);
    const Corner corner{tile.picture, tile.y * kRows, tile.x * kColumns};
    LocateWindows(thread, corner, shared);
    thread.Sync();
    Multiply(thread, corner, shared);
    wide_stores ? WriteWide(thread, corner, shared) : WriteNarrow(thread, corner, shared);
  }
};

template <int kTile = 0, class Launcher>
void Launch(const ImplicitGemmKernel& kernel, Launcher& launcher) {
  if constexpr (kTile + 1 < kGemmTiles.size()) {
    if (kernel.tile != kTile) return Launch<kTile + 1>(kernel, launcher);
  }
  launcher.Blocks(ImplicitGemm<kTile>(kernel.convolution));
}

}  // namespace infer::gpu::fast
