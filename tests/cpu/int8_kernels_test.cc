// The kernels of int8 against plain integer code, with each dot product that the machine has.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <set>

#include "src/core/allocate.hpp"
#include "src/cpu/int8/tables.hpp"
#include "src/cpu/step.hpp"
#include "tests/support/harness.hpp"

namespace infer::cpu {
namespace {

using test::Dice;
using test::Floats;
using Bytes = std::vector<std::uint8_t>;
using Channel = RequantizationTables::Channel;

void ForEachKernels(const std::function<void(const Int8Kernels&)>& body) {
  std::set<const Int8Kernels*> seen;
  for (const Isa isa : AvailableIsas()) {
    for (const DotProduct most : {DotProduct::kEmulated, DotProduct::kNative, DotProduct::kAmx}) {
      const Int8Kernels& kernels = Int8KernelsFor(isa, most);
      SCOPED_TRACE(fmt::format("{}, {}", Name(isa), kernels.name));
      if (seen.insert(&kernels).second) body(kernels);
    }
  }
}

Bytes RandomBytes(Dice& dice, std::size_t count) {
  Bytes bytes(count);
  for (std::uint8_t& byte : bytes) byte = dice.Flip() ? 255 : dice.Between(0, 255);
  return bytes;
}

/// Half of the pairs are at the limit.
void FillWeights(Dice& dice, std::int8_t* word) {
  for (int i = 0; i < 4; i += 2) {
    const int first = dice.Between(1, 127);
    const int sign = dice.Pick({-1, 1});
    word[i] = static_cast<std::int8_t>(sign * first);
    word[i + 1] =
        static_cast<std::int8_t>(sign * (dice.Flip() ? 128 - first : -dice.Between(0, 127)));
  }
}

const float* AsWords(const Bytes& bytes) { return reinterpret_cast<const float*>(bytes.data()); }

/// A sink that gives the sums as they are.
struct RawSums {
  RawSums(int pixels, int channels)
      : values(std::size_t{1} * pixels * channels),
        tables(std::vector<Channel>(channels, {.scale = 1}), {}, nullptr, nullptr),
        sink{{values.data(), channels}, tables.view(), 0, channels} {}

  Floats values;
  RequantizationTables tables;
  Int8Sink sink;
};

void CheckProduct(const Int8Kernels& kernels, Dice& dice, int pixels, int taps, int depth,
                  int outputs) {
  const Bytes in = RandomBytes(dice, std::size_t{4} * taps * pixels * depth);
  std::vector<const float*> table(std::size_t{1} * taps * pixels);
  for (std::size_t i = 0; i < table.size(); ++i) table[i] = AsWords(in) + i * depth;

  const int rows = RoundUp(taps * depth, kernels.row_grain);
  const int width = RoundUp(outputs, kernels.lanes);
  const auto weights = internal::AllocateZeroed(std::size_t{4} * rows * width);
  std::vector<std::int64_t> sums(std::size_t{1} * pixels * outputs);
  for (std::ptrdiff_t o = 0; o < outputs; ++o) {
    const std::ptrdiff_t panel = o - o % kernels.panel_columns();
    const auto stride = std::min<std::ptrdiff_t>(kernels.panel_columns(), width - panel);
    for (std::ptrdiff_t row = 0; row < std::ptrdiff_t{taps} * depth; ++row) {
      auto* word =
          static_cast<std::int8_t*>(weights.get()) + 4 * (panel * rows + row * stride + o - panel);
      FillWeights(dice, word);
      for (std::ptrdiff_t p = 0; p < pixels; ++p) {
        const std::uint8_t* x = &in[4 * ((row / depth * pixels + p) * depth + row % depth)];
        for (int i = 0; i < 4; ++i) sums[p * outputs + o] += std::int64_t{x[i]} * word[i];
      }
    }
  }

  const RawSums found(pixels, outputs);
  const auto scratch = internal::AllocateZeroed(4 * Int8Kernels::ScratchFloats(pixels, rows));
  kernels.product({{table.data(), 0, pixels, taps, depth},
                   static_cast<std::int32_t*>(weights.get()),
                   rows,
                   static_cast<float*>(scratch.get()),
                   found.sink});
  EXPECT_EQ(found.values, Floats(sums.begin(), sums.end()))
      << pixels << " pixels, " << taps << " taps of " << depth << " words, " << outputs
      << " outputs";
}

TEST(Int8Kernels, ProductGivesExactSums) {
  ForEachKernels([](const Int8Kernels& kernels) {
    Dice dice(1);
    for (int i = 0; i < 40; ++i) {
      const Shape sizes = {dice.Between(1, 70), dice.Between(1, 3), dice.Between(1, 20),
                           dice.Channels()};
      CheckProduct(kernels, dice, sizes[0], sizes[1], sizes[2], sizes[3]);
    }
    CheckProduct(kernels, dice, 2, 1, 1 << 14, 5);
  });
}

TEST(Int8Kernels, TheLongestSumOfTheLargestProductsDoesNotOverflow) {
  constexpr int kRows = 1 << 14;
  ForEachKernels([](const Int8Kernels& kernels) {
    const Bytes in(std::size_t{4} * kRows, 255);
    const float* row = AsWords(in);
    const std::size_t bytes = in.size() * kernels.lanes;
    const auto weights = internal::AllocateZeroed(bytes);
    std::fill_n(static_cast<std::int8_t*>(weights.get()), bytes, -64);
    const RawSums found(1, 1);
    const auto scratch = internal::AllocateZeroed(4 * Int8Kernels::ScratchFloats(1, kRows));
    kernels.product({{&row, 0, 1, 1, kRows},
                     static_cast<std::int32_t*>(weights.get()),
                     kRows,
                     static_cast<float*>(scratch.get()),
                     found.sink});
    EXPECT_EQ(found.values[0], -255.0F * 64 * 4 * kRows);
  });
}

void CheckDepthwise(const Int8Kernels& kernels, Dice& dice) {
  const int channels = dice.Channels();
  const std::ptrdiff_t words = CeilDiv(channels, 4);
  const int height = dice.Between(1, 6);
  const plan::Slide x{.kernel = dice.Between(1, 5),
                      .stride = dice.Between(1, 3),
                      .pad = dice.Between(0, 3),
                      .dilation = dice.Between(1, 2)};
  const int in_width = static_cast<int>(x.reach()) + dice.Between(0, 45);
  const int width = static_cast<int>(in_width + 2 * x.pad - x.reach()) / x.stride + 1;
  const Bytes in = RandomBytes(dice, 4 * words * in_width * height);
  const Bytes padding = RandomBytes(dice, 4 * words);
  std::vector<Source> lines(height);
  for (int y = 0; y < height; ++y) lines[y] = {AsWords(in) + y * words * in_width, words};

  const std::ptrdiff_t panel = kernels.panel_columns();
  const int rows = CeilDiv(height, 4) * x.kernel;
  const auto weights =
      internal::AllocateZeroed(4 * RoundUp<std::ptrdiff_t>(channels, panel) * rows);
  Floats sums(std::size_t{1} * width * channels);
  for (int c = 0; c < channels; ++c) {
    for (int row = 0; row < rows; ++row) {
      auto* word = static_cast<std::int8_t*>(weights.get()) +
                   4 * ((c / panel * rows + row) * panel + c % panel);
      FillWeights(dice, word);
      for (int y = row / x.kernel * 4; y < std::min(row / x.kernel * 4 + 4, height); ++y) {
        for (int p = 0; p < width; ++p) {
          const std::int64_t at = x.Start(p) + std::int64_t{row % x.kernel} * x.dilation;
          const int byte = at < 0 || at >= in_width
                               ? padding[c]
                               : in[4 * words * (std::int64_t{y} * in_width + at) + c];
          sums[p * channels + c] += static_cast<float>(byte * word[y % 4]);
        }
      }
    }
  }

  const RawSums found(width, channels);
  const auto scratch = internal::AllocateZeroed(4 * kernels.ScratchFloats({{.kernel = height}, x}));
  kernels.depthwise({lines, AsWords(padding), in_width, x, width,
                     static_cast<std::int32_t*>(weights.get()), static_cast<float*>(scratch.get()),
                     found.sink});
  EXPECT_EQ(found.values, sums) << channels << " channels, " << height << "x" << x.kernel;
}

TEST(Int8Kernels, DepthwiseGivesExactSums) {
  ForEachKernels([](const Int8Kernels& kernels) {
    Dice dice(2);
    for (int i = 0; i < 60; ++i) CheckDepthwise(kernels, dice);
  });
}

TEST(Int8Kernels, QuantizingRoundsToTheNearestAndSaturates) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  // With a step of a half, and zero at 10.
  const Floats values = {0,   0.2F,  0.3F,   -0.3F,     -5,         -6, 122.5F,
                         200, 3e38F, -3e38F, kInfinity, -kInfinity, NAN};
  const Bytes bytes = {10, 10, 11, 9, 0, 0, 255, 255, 255, 0, 255, 0, 0};
  constexpr int kPixels = 37;
  ForEachKernels([&](const Int8Kernels& kernels) {
    for (const int channels : {1, 3, 4, 17, 64, 70}) {
      const plan::Encoding encoding{Floats(channels, 0.5F), Bytes(channels, 10), Floats(channels)};
      const RequantizationTables tables(std::vector<Channel>(channels), {}, nullptr, &encoding);
      Floats in(std::size_t{kPixels} * channels);
      for (std::size_t i = 0; i < in.size(); ++i) in[i] = values[i % values.size()];
      const std::size_t words = CeilDiv(channels, 4);
      Floats out(kPixels * words);
      kernels.quantize(kPixels, {{.data = out.data(),
                                  .stride = static_cast<int>(words),
                                  .residual = {in.data(), channels}},
                                 tables.view(),
                                 0,
                                 channels});
      const auto* found = reinterpret_cast<const std::uint8_t*>(out.data());
      for (std::size_t i = 0; i < in.size(); ++i)
        ASSERT_EQ(found[i / channels * 4 * words + i % channels], bytes[i % bytes.size()])
            << in[i] << " of " << channels << " channels";
    }
  });
}

}  // namespace
}  // namespace infer::cpu
