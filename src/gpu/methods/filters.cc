#include "src/gpu/methods/filters.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "src/core/half.hpp"

namespace infer::gpu {
namespace {

/// [coarse channel][y][x][fine channel within the group].
std::vector<float> ChannelsLast(const plan::PlacedOp& op) {
  const auto& convolution = op.as<plan::Convolution>();
  const std::size_t coarse = convolution.transposed ? op.inputs[0].c : op.output.c;
  const std::size_t fine =
      (convolution.transposed ? op.output.c : op.inputs[0].c) / convolution.groups;
  const std::size_t taps =
      static_cast<std::size_t>(convolution.window.y.kernel) * convolution.window.x.kernel;
  const plan::Constant::Floats weights = convolution.weights->values();

  std::vector<float> filters(coarse * taps * fine);
  for (std::size_t c = 0; c < coarse; ++c) {
    for (std::size_t f = 0; f < fine; ++f) {
      const std::size_t output =
          convolution.transposed ? c / (coarse / convolution.groups) * fine + f : c;
      const float scale = convolution.scale.empty() ? 1 : convolution.scale[output];
      const float* kernel =
          weights.get() + (convolution.inputs_first ? f * coarse + c : (c * fine + f) * taps);
      for (std::size_t tap = 0; tap < taps; ++tap)
        filters[(c * taps + tap) * fine + f] = kernel[tap] * scale;
    }
  }
  return filters;
}

std::shared_ptr<const void> PutPlainFilters(Card& card, const plan::PlacedOp& placed, bool half) {
  const std::vector<float> values = ChannelsLast(placed);
  if (!half) return card.Put<float>(values);
  std::vector<std::uint16_t> halves(values.size());
  std::ranges::transform(values, halves.begin(), internal::FloatToHalf);
  return card.Put<std::uint16_t>(halves);
}

/// The size of the output's tiles, or 0 for another layout.
int WinogradTile(FilterLayout layout) {
  return layout == FilterLayout::kWinograd2 ? 2 : layout == FilterLayout::kWinograd4 ? 4 : 0;
}

int Depth(const ConvolveKernel& op, FilterLayout layout) {
  return layout == FilterLayout::kPadded ? PaddedDepth(op) : op.fine_channels_in_group();
}

}  // namespace

int PaddedDepth(const ConvolveKernel& op) { return DivideUp(op.fine_channels_in_group(), 4) * 4; }

std::size_t FilterBytes(const ConvolveKernel& op, FilterLayout layout) {
  const int tile = WinogradTile(layout);
  const std::size_t each = tile > 0 ? (tile + 2) * (tile + 2) : op.taps();
  return each * op.coarse_channels() * Depth(op, layout) * op.out.value_bytes();
}

Tensor FiltersAt(const ConvolveKernel& op, FilterLayout layout, const void* data) {
  return {const_cast<void*>(data), layout == FilterLayout::kByTap ? op.channels : Depth(op, layout),
          op.out.half};
}

void PackFilters(Stream& stream, const ConvolveKernel& op, FilterLayout layout, void* packed) {
  if (layout == FilterLayout::kByTap) {
    const Tensor by_channel{op.weights.data, op.taps(), op.weights.half};
    stream.Launch(TransposeKernel{op.channels * op.taps(), op.channels, op.taps(), by_channel,
                                  FiltersAt(op, layout, packed)});
  } else if (layout == FilterLayout::kPadded) {
    stream.Launch(PadChannelsKernel{op.coarse_channels() * op.taps(), op.fine_channels_in_group(),
                                    op.weights, FiltersAt(op, layout, packed)});
  } else {
    stream.Launch(WinogradFiltersKernel{op.to.c * op.from.c, op.from.c, WinogradTile(layout),
                                        op.weights, static_cast<float*>(packed)});
  }
}

void ConvertBias(Stream& stream, const ConvolveKernel& op, void* converted) {
  stream.Launch(ApplyKernel{op.channels,
                            op.channels,
                            {const_cast<float*>(op.epilogue.bias), op.channels},
                            {converted, op.channels, op.out.half}});
}

std::shared_ptr<const void> PutFilters(Session& session, const plan::PlacedOp& placed,
                                       ConvolveKernel op, FilterLayout layout) {
  constexpr std::array kLayouts = {"plain", "by tap", "Winograd 2x2", "Winograd 4x4", "padded"};
  const auto& convolution = placed.as<plan::Convolution>();
  const std::string name =
      fmt::format("{} {} on GPU {}, {}", kLayouts.at(static_cast<std::size_t>(layout)),
                  op.out.half ? "fp16" : "fp32", session.ordinal(), placed.Geometry());
  const auto pack = [&]() -> std::shared_ptr<const void> {
    std::shared_ptr<const void> plain = PutPlainFilters(session.card(), placed, op.out.half);
    if (layout == FilterLayout::kPlain) return plain;
    op.weights = FiltersAt(op, FilterLayout::kPlain, plain.get());
    std::shared_ptr<void> packed = session.card().AllocateRaw(FilterBytes(op, layout));
    PackFilters(session.stream(), op, layout, packed.get());
    session.stream().Synchronize();  // Clones will read them from other streams.
    return packed;
  };
  return convolution.weights->Packed(name, placed.op.layers.front(), convolution.scale, pack);
}

}  // namespace infer::gpu
