// The kernels by themselves, on every instruction set, against loops that say the same.

#include "src/cpu/kernels.hpp"

#include <cmath>

#include "src/core/allocate.hpp"
#include "tests/support/nets.hpp"

namespace infer::test {
namespace {

using Kind = plan::Activation::Kind;

constexpr float kUntouched = -777;

class Kernel : public ::testing::TestWithParam<cpu::Isa> {
 protected:
  static const cpu::Kernels& kernels() { return *cpu::KernelsFor(GetParam()); }

  static Floats Wave(int count) {
    Floats values(count);
    for (int i = 0; i < count; ++i) values[i] = 3 * std::sin(static_cast<float>(i));
    return values;
  }

  /// Pixels of `channels` results of `value`, with a gap of one float after each.
  static Floats WithGaps(int pixels, int channels, const std::function<float(int, int)>& value) {
    Floats all;
    for (int p = 0; p < pixels; ++p) {
      for (int c = 0; c < channels; ++c) all.push_back(value(p, c));
      all.push_back(kUntouched);
    }
    return all;
  }

  static Floats Blank(int pixels, int channels) {
    return WithGaps(pixels, channels, [](int /*p*/, int /*c*/) { return kUntouched; });
  }
};

TEST_P(Kernel, ProductAddsBiasAndResidualAndActivates) {
  constexpr int kDepth = 5;
  for (const int pixels : {1, 7, 30}) {
    for (int columns = 1; columns <= kernels().lanes * kernels().max_panel_vectors; ++columns) {
      const int width = (columns + kernels().lanes - 1) / kernels().lanes * kernels().lanes;
      const Floats x = Wave(pixels * kDepth);
      const Floats bias = Ramp(columns, -3);
      const Floats residual = Wave(pixels * columns);
      const Floats w = Wave(kDepth * width);
      const std::shared_ptr<float> aligned = internal::AllocateFloats(w.size());
      std::ranges::copy(w, aligned.get());
      std::vector<const float*> table;
      for (std::size_t at = 0; at < x.size(); at += kDepth) table.push_back(&x[at]);

      Floats y = Blank(pixels, columns);
      const cpu::Sink sink{y.data(),    columns + 1, bias.data(), {residual.data(), columns},
                           Kind::kClip, 0,           INFINITY};
      kernels().product(
          {{table.data(), 0, pixels, 1, kDepth}, aligned.get(), columns, nullptr, sink});
      const auto expected = [&](int p, int c) {
        float sum = bias[c] + residual[p * columns + c];
        for (int k = 0; k < kDepth; ++k) sum += x[p * kDepth + k] * w[k * width + c];
        return std::max(sum, 0.0F);
      };
      ASSERT_THAT(y, Near(WithGaps(pixels, columns, expected), 1e-7F)) << pixels << "x" << columns;
    }
  }
}

TEST_P(Kernel, ProductOfListedRowsReadsNoOthersAndGivesTheSameBits) {
  constexpr int kTaps = 2;
  constexpr int kShift = 3;
  constexpr std::uint16_t kBeyond = 0xABCD;
  const int columns = kernels().lanes * kernels().panel_vectors;
  for (const int pixels : {1, 6, 7, 19}) {
    for (const int depth : {3, 16, 77}) {
      // Every third row is zero in all pixels, and others are zero in some.
      Floats x = Wave(kTaps * pixels * depth + kShift);
      std::vector<const float*> table;
      for (int run = 0; run < kTaps * pixels; ++run) {
        const int start = run * depth;
        table.push_back(&x[start]);
        for (int k = 0; k < depth; ++k) {
          if (k % 3 == 1 || (k + run / 4) % 5 == 0) x[start + kShift + k] = -0.0F;
        }
      }
      const int count = kTaps * depth * columns;
      const std::shared_ptr<float> memory = internal::AllocateFloats(count);
      const std::span weights(memory.get(), count);
      std::ranges::copy(Wave(count), weights.begin());
      const cpu::Inputs in{table.data(), kShift, pixels, kTaps, depth};
      const auto multiply = [&](cpu::RowLists rows) {
        Floats y = Blank(pixels, columns);
        kernels().product({in, weights.data(), columns, nullptr, {y.data(), columns + 1}, rows});
        return y;
      };
      const Floats dense = multiply({});

      const int tiles = (pixels - 1) / kernels().sparse.tile_pixels + 1;
      const int room = tiles * kTaps * (depth + 1) + cpu::RowLists::kSlack;
      std::vector<std::uint16_t> entries(room + 1, kBeyond);
      const cpu::Density density = kernels().sparse.list_rows(in, entries.data());
      EXPECT_EQ(entries.back(), kBeyond);
      EXPECT_LT(density.of_tiles, 0.7F);
      EXPECT_LE(density.of_pixels, density.of_tiles);

      for (int i = 0; i < count; ++i) {
        if (i / columns % depth % 3 == 1) weights[i] = NAN;
      }
      EXPECT_EQ(multiply({entries.data(), density.of_tiles}), dense) << pixels << "x" << depth;
    }
  }
}

TEST_P(Kernel, TransposeLeavesTheGapsAlone) {
  for (const int pixels : {1, 3, 8, 17, 33}) {
    for (const int channels : {1, 3, 8, 17, 33}) {
      const Floats x = Ramp(pixels * channels);
      Floats y = Blank(channels, pixels);
      kernels().transpose({x.data(), channels}, pixels, channels, {y.data(), pixels + 1});
      EXPECT_EQ(y, WithGaps(channels, pixels, [&](int c, int p) { return x[p * channels + c]; }));
    }
  }
}

TEST_P(Kernel, SoftmaxIsExactAlsoForSmallProbabilities) {
  for (const int channels : {1, 5, 16, 37}) {
    const Floats x = Ramp(channels, 500);
    double sum = 0;
    for (const float value : x) sum += std::exp(value - x.back());
    Floats y = Blank(1, channels);
    kernels().softmax({x.data(), channels}, 1, channels, {y.data(), channels + 1});
    const auto expected = [&](int /*p*/, int c) { return std::exp(x[c] - x.back()) / sum; };
    EXPECT_THAT(y, EachNear(WithGaps(1, channels, expected), 1e-5F));
  }
}

TEST_P(Kernel, ActivationsAgreeWithTheStandardLibraryAtTheExtremes) {
  const Floats x = {-INFINITY, -3e38F, -200,  -60,  -2, -1e-3F,  -1e-20F, -0.0F,
                    0,         1e-20F, 1e-3F, 0.5F, 1,  2,       60,      88.5F,
                    89,        200,    3e38F, NAN,  7,  INFINITY};
  const std::pair<Kind, float (*)(float)> functions[] = {
      {Kind::kSigmoid, [](float v) { return 1 / (1 + std::exp(-v)); }},
      {Kind::kTanh, [](float v) { return std::tanh(v); }},
      {Kind::kPower, [](float v) { return std::pow(v, 0.5F); }},
      {Kind::kExp, [](float v) { return std::exp(v); }},
      {Kind::kLog, [](float v) { return std::log(v); }},
      {Kind::kElu, [](float v) { return v > 0 ? v : 0.5F * std::expm1(v); }},
      {Kind::kSoftplus,
       [](float v) { return std::max(v, 0.0F) + std::log1p(std::exp(-std::abs(v))); }},
      {Kind::kThreshold, [](float v) { return v > 0.5F ? 1.0F : 0.0F; }}};
  const auto count = static_cast<int>(x.size());
  for (const auto& [kind, function] : functions) {
    SCOPED_TRACE(static_cast<int>(kind));
    const Floats expected = WithGaps(1, count, [&, f = function](int, int i) { return f(x[i]); });
    Floats y = Blank(1, count);
    kernels().affine({x.data(), count}, nullptr, 1, count,
                     {.data = y.data(), .activation = kind, .parameter = 0.5F});
    EXPECT_THAT(y, EachNear(expected, 1e-5F));
    y = Blank(1, count);
    kernels().expression({{{.activation = {.kind = kind, .parameter = 0.5F}}}}, x.data(), count,
                         y.data());
    EXPECT_THAT(y, EachNear(expected, 1e-5F));
  }
}

TEST_P(Kernel, AnExpressionMayOverwriteItsInput) {
  const plan::Expression hard_swish{
      {{.scale = 1.0F / 6, .bias = 0.5F, .activation = {.kind = Kind::kClip, .high = 1}},
       {.first = 0, .second = 1, .eltwise = plan::Eltwise{plan::Eltwise::Kind::kProduct}}}};
  for (const int count : {1, 511, 512, 1500}) {
    const Floats x = Wave(count);
    Floats y = WithGaps(1, count, [&](int /*p*/, int i) { return x[i]; });
    kernels().expression(hard_swish, y.data(), count, y.data());
    const auto expected = [&](int /*p*/, int i) {
      return x[i] * std::clamp(x[i] / 6 + 0.5F, 0.0F, 1.0F);
    };
    EXPECT_THAT(y, Near(WithGaps(1, count, expected), 1e-8F));
  }
}

INSTANTIATE_TEST_SUITE_P(EachIsa, Kernel, ::testing::ValuesIn(cpu::AvailableIsas()),
                         [](const auto& isa) { return std::string(cpu::Name(isa.param)); });

}  // namespace
}  // namespace infer::test
