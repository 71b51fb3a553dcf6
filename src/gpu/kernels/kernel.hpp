#pragma once

// All our own GPU kernels, as the arguments that cross the seam to a module.
//
// A *simple* kernel is a functor that computes result i of `count`, with no shared memory and no
// order among the results. A *fast* kernel is ordinary CUDA code, with vector accesses, shared
// memory and warp shuffles. It is named here only by the simple kernel whose results it must give;
// dispatch.hpp leads to its code.

#include <variant>

#include "src/gpu/kernels/simple/checks.hpp"
#include "src/gpu/kernels/simple/detection.hpp"
#include "src/gpu/kernels/simple/masks.hpp"
#include "src/gpu/kernels/simple/operations.hpp"
#include "src/gpu/kernels/simple/others.hpp"
#include "src/gpu/kernels/simple/regions.hpp"
#include "src/gpu/kernels/simple/selection.hpp"

namespace infer::gpu {

/// The fast kernel for an operation. Two operations have limits, and a second kernel:
/// - A ConvolveKernel must be depthwise, with its weights as [tap][channel].
/// - An LrnKernel must pass `HasFastKernel`.
struct FastKernel {
  enum class Form {
    kGeneral,
    kWholeMap,    ///< For a PoolKernel whose window is the whole picture.
    kFourPixels,  ///< For a ConvolveKernel that passes `HasUnrolledKernel`.
  };

  Operation operation;
  Form form = Form::kGeneral;
};

/// Whether all tensors of a convolution can be read and written 16 bytes at a time.
inline bool IsAligned(const ConvolveKernel& op) {
  const int width = 16 / op.out.value_bytes();
  return op.from.c % width == 0 && op.to.c % width == 0 && op.in.aligned() && op.out.aligned() &&
         op.epilogue.residual.aligned();
}

/// Whether a depthwise convolution has one of the usual windows.
inline bool HasUnrolledKernel(const ConvolveKernel& op) {
  const plan::Slide& x = op.window.x;
  return !op.transposed && IsAligned(op) && (x.kernel == 3 || x.kernel == 5) && x.stride <= 2 &&
         x.dilation == 1 && op.window.y.kernel == x.kernel;
}

inline bool HasFastKernel(const LrnKernel& op) {
  const int width = 16 / op.out.value_bytes();
  return op.lrn.size <= 9 && op.channels % width == 0 && op.in.aligned() && op.out.aligned();
}

/// One of the two transforms around the products of Winograd's method, for a convolution in fp32
/// that passes `IsAligned`. It covers the tiles [first, first + count), which are numbered by
/// picture, row and column.
struct WinogradKernel {
  enum class Side { kInput, kOutput };

  ConvolveKernel convolution;
  Side side;
  int tile;  // The height and the width of its output: 2 or 4.
  int first;
  int count;
  int capacity;   // The tiles that `points` has room for.
  float* points;  // [(tile + 2)^2][capacity][channels]
};

/// A convolution of floats, in one of the kGemmTiles. The input is aligned, each group has a
/// multiple of four of its channels, and the weights are plain. The epilogue has no scale.
struct ImplicitGemmKernel {
  ConvolveKernel convolution;
  int tile;
};

/// Copies each pixel of floats, and fills the rest of the output's stride with zeros. `out` is
/// aligned.
struct PadChannelsKernel {
  int pixels;
  int channels;
  Tensor in;
  Tensor out;
};

/// The fast kernel that gives a whole block of threads to each list.
template <class Simple>
struct BlockForEachList {
  Simple simple;
};

using Kernel =
    std::variant<Operation, FastKernel, WinogradKernel, WinogradFiltersKernel, ImplicitGemmKernel,
                 PadChannelsKernel, ShuffleKernel, CellKernel, ResampleKernel, PixelsKernel,
                 LocateKernel, UnpoolKernel, ZeroKernel, ScatterKernel, NoiseKernel, SampleKernel,
                 AuditKernel, SelectKernel, BlockForEachList<SelectKernel>, SuppressKernel,
                 BlockForEachList<SuppressKernel>, ArgMaxKernel, PriorBoxesKernel, KeptScoresKernel,
                 KeepBestKernel, RowsKernel, ProposalScoresKernel, ProposalBoxesKernel,
                 RegionPoolKernel>;

}  // namespace infer::gpu
