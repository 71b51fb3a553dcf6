#include "src/cpu/zeros.hpp"

#include "src/cpu/step.hpp"

namespace infer::cpu {
namespace {

/// A tile's time for a row from a list, relative to a row in sequence. Measured with AVX2. With
/// AVX-512, 1 was no better and 1.15 was worse.
constexpr float kListedRowCost = 1.06F;

/// The floats that `count` values take, in whole pairs of cache lines.
template <class Value>
std::size_t FloatsFor(std::size_t count) {
  return RoundUp<std::size_t>(count * sizeof(Value), 128) / sizeof(float);
}

std::size_t ListFloats(int pixels, std::size_t taps, std::size_t depth, const Kernels& kernels) {
  const std::size_t tiles = CeilDiv(pixels, kernels.sparse.tile_pixels);
  return FloatsFor<std::uint16_t>(tiles * taps * (depth + 1) + RowLists::kSlack);
}

std::size_t MaskFloats(int pixels, std::size_t taps, int depth, const Kernels& kernels) {
  return FloatsFor<std::uint64_t>(taps * CeilDiv(depth, kernels.sparse.slab_depth) * pixels);
}

}  // namespace

Skipping SkippingFor(int depth, int outputs, const Kernels& kernels) {
  constexpr int kLeastDepth = 16;
  constexpr int kLeastOutputs = 64;
  if (depth < kLeastDepth) return Skipping::kNone;
  if (CeilDiv(outputs, kernels.lanes) >= kernels.sparse.min_panels * kernels.panel_vectors)
    return Skipping::kRowListsOrSparse;
  return outputs >= kLeastOutputs ? Skipping::kRowLists : Skipping::kNone;
}

std::size_t Zeros::ScratchSize(int pixels, int taps, int depth, const Kernels& kernels) {
  const std::size_t strip =
      std::size_t{1} * kernels.sparse.max_panels * kernels.panel_vectors * kernels.lanes;
  return ListFloats(pixels, taps, depth, kernels) + MaskFloats(pixels, taps, depth, kernels) +
         FloatsFor<float>(strip * pixels);
}

Zeros Zeros::Find(const Inputs& in, Skipping ways, const Kernels& kernels, float* scratch) {
  Zeros zeros;
  auto* entries = reinterpret_cast<std::uint16_t*>(scratch);
  const Density density = kernels.sparse.list_rows(in, entries);

  // Costs are relative to the dense product of all rows.
  float cost = 1;
  if (density.of_tiles * kListedRowCost < cost && in.depth <= RowLists::kMostDepth) {
    cost = density.of_tiles * kListedRowCost;
    zeros.rows = {entries, density.of_tiles};
  }
  if (ways == Skipping::kRowListsOrSparse && density.of_pixels / kernels.sparse.break_even < cost) {
    scratch += ListFloats(in.pixels, in.taps, in.depth, kernels);
    auto* masks = reinterpret_cast<std::uint64_t*>(scratch);
    kernels.sparse.find_nonzeros(in, masks);
    zeros.masks = masks;
    zeros.partial = scratch + MaskFloats(in.pixels, in.taps, in.depth, kernels);
  }
  return zeros;
}

}  // namespace infer::cpu
