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

/// For the lists of any one block.
std::size_t ListFloats(const Inputs& in, const DepthBlocks& blocks, const Kernels& kernels) {
  const Inputs largest = blocks.Part(in, 0);
  const std::size_t tiles = CeilDiv(in.pixels, kernels.sparse.tile_pixels);
  return FloatsFor<std::uint16_t>(tiles * largest.taps * (largest.depth + 1) + RowLists::kSlack);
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

std::size_t Zeros::ScratchSize(const Inputs& in, const DepthBlocks& blocks, Skipping ways,
                               const Kernels& kernels) {
  if (ways == Skipping::kNone) return 0;
  const std::size_t slabs =
      ways == Skipping::kRowListsOrSparse
          ? in.taps * CeilDiv<std::size_t>(in.depth, kernels.sparse.slab_depth)
          : 0;
  return blocks.count() * ListFloats(in, blocks, kernels) +
         FloatsFor<std::uint64_t>(slabs * in.pixels);
}

Zeros::Zeros(const Inputs& in, const DepthBlocks& blocks, Skipping ways, const Kernels& kernels,
             float* scratch) {
  const std::size_t list_floats = ListFloats(in, blocks, kernels);
  list_pitch_ = list_floats * sizeof(float) / sizeof *lists_;
  auto* lists = reinterpret_cast<std::uint16_t*>(scratch);
  Density density{};
  for (int block = 0; block < blocks.count(); ++block) {
    const Inputs part = blocks.Part(in, block);
    const Density own = kernels.sparse.list_rows(part, lists + block * list_pitch_);
    const float weight = 1.0F * part.taps * part.depth / in.taps / in.depth;
    density.of_tiles += weight * own.of_tiles;
    density.of_pixels += weight * own.of_pixels;
  }

  // Costs are relative to the dense product of all rows.
  float cost = 1;
  if (density.of_tiles * kListedRowCost < cost) {
    cost = density.of_tiles * kListedRowCost;
    lists_ = lists;
    share_ = density.of_tiles;
  }
  if (ways == Skipping::kRowListsOrSparse && density.of_pixels / kernels.sparse.break_even < cost) {
    auto* masks = reinterpret_cast<std::uint64_t*>(scratch + blocks.count() * list_floats);
    kernels.sparse.find_nonzeros(in, masks);
    masks_ = masks;
  }
}

}  // namespace infer::cpu
