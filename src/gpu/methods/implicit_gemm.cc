#include "src/gpu/methods/implicit_gemm.hpp"

#include <fmt/format.h>

#include <climits>
#include <cstdint>
#include <map>

#include "src/gpu/kernels/gemm_tiles.hpp"
#include "src/gpu/methods/filters.hpp"

namespace infer::gpu {
namespace {

/// The kernel copies 16 bytes at a time. An input that cannot be read so, such as a picture's three
/// channels, first goes into the scratch memory with zeros after each pixel.
class ImplicitGemm final : public Method {
 public:
  ImplicitGemm(const ConvolveKernel& op, int tile)
      : tile_(tile), channels_(op.groups * PaddedDepth(op)), pads_filters_(channels_ != op.from.c) {
    if (pads_filters_ || !op.in.aligned())
      scratch_bytes_ = sizeof(float) * op.pictures() * op.from.area() * channels_;
  }

  std::size_t scratch_bytes() const override { return scratch_bytes_; }

  FilterLayout filter_layout() const override {
    return pads_filters_ ? FilterLayout::kPadded : FilterLayout::kPlain;
  }

  void Enqueue(Stream& stream, const Operation& operation, const Memory& memory) const override {
    auto op = std::get<ConvolveKernel>(operation);
    if (scratch_bytes_ > 0) {
      const Tensor padded{memory.scratch, channels_};
      stream.Launch(PadChannelsKernel{op.pictures() * op.from.area(), op.from.c, op.in, padded});
      op.in = padded;
      op.from.c = channels_;
    }
    stream.Launch(ImplicitGemmKernel{op, tile_});
  }

 private:
  int tile_;
  int channels_;  // Of the input that the kernel reads.
  bool pads_filters_;
  std::size_t scratch_bytes_ = 0;
};

/// The kernel numbers pixels and values with ints, those in the padding too.
bool FitsInts(const ConvolveKernel& op) {
  const auto& [y, x] = op.window;
  const double pixels =
      (1.0 * op.pictures() * op.from.h + 2.0 * y.pad + 1) * op.from.w + 2.0 * x.pad;
  const double depth = PaddedDepth(op), stride = std::max<double>(op.in.stride, depth);
  return pixels * stride < INT_MAX &&
         (op.channels + 256.0) * (op.taps() * depth + 1024) < INT_MAX &&
         std::int64_t{op.count} + 256 < INT_MAX;
}

/// The units of 16 bytes that the busiest multiprocessor fetches, with whole stages counted.
double FetchedUnits(const ConvolveKernel& op, const GemmTile& tile, const Resources& resources) {
  const int blocks = op.groups * DivideUp(op.count / op.channels, tile.rows) *
                     DivideUp(op.channels / op.groups, tile.columns);
  const int stages = DivideUp(op.taps() * PaddedDepth(op) / 4, tile.units);
  return 1.0 * DivideUp(blocks, resources.multiprocessors) * stages * tile.units *
         (tile.rows + tile.columns);
}

}  // namespace

std::vector<Family> ImplicitGemmFamilies(const ConvolveKernel& op, const Resources& resources) {
  const bool pads_groups = op.groups > 1 && PaddedDepth(op) != op.fine_channels_in_group();
  if (op.transposed || pads_groups || !FitsInts(op)) return {};
  std::multimap<double, int> by_cost;
  for (int tile = 0; tile < std::ssize(kGemmTiles); ++tile) {
    if (kGemmTiles[tile].shared_bytes() <= resources.shared_bytes)
      by_cost.emplace(FetchedUnits(op, kGemmTiles[tile], resources), tile);
  }
  std::vector<Family> families;
  for (const auto& [cost, index] : by_cost) {
    const GemmTile& tile = kGemmTiles[index];
    families.push_back(
        OwnFamily(fmt::format("implicit GEMM {}x{}", tile.rows, tile.columns),
                  [=, index = index] { return std::make_unique<ImplicitGemm>(op, index); }));
  }
  return families;
}

}  // namespace infer::gpu
