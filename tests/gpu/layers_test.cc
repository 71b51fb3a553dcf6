// What layers with masks or with state do on a GPU, beyond giving the right numbers.

#include "tests/gpu/on_gpu.hpp"

namespace infer::test {
namespace {

/// Its indices go up to 4095.
std::string Unpooling() {
  return Input("x", {1, 2, 64, 64}) +
         Op("Pooling", "x", "a mask", "pooling_param { kernel_size: 2 stride: 2 }") +
         Op("ReLU", "a", "a") + Op("Upsample", "a mask", "y");
}

std::string Lstm(int steps, int units) {
  return Input("x", {steps, 2, 3}) + Input("cont", {steps, 2}) +
         Op("LSTM", "x cont", "y", fmt::format("recurrent_param {{ num_output: {} }}", units));
}

TEST(GpuLayers, UnpoolingStaysThere) {
  Net net = SeededNet(Unpooling());
  net.Forward();
  EXPECT_THAT(net.report().layers_on_cpu, ElementsAre());
  EXPECT_EQ(net.report().downloads, 0);
}

TEST(GpuLayers, MasksStayExactInHalfPrecision) {
  Net net = SeededNet(Unpooling(), {.precision = Precision::kFp16});
  Net plain = SeededNet(Unpooling(), kPlain);
  EXPECT_THAT(Values(*net.Forward()[0]), Near(Values(*plain.Forward()[0]), 1e-3F));
  EXPECT_EQ(Values(net, "mask"), Values(plain, "mask"));
  EXPECT_THAT(net.report().layers_on_cpu, ElementsAre());
}

TEST(GpuLayers, TokenIdsThatAreOnlyMovedStayExactInHalfPrecision) {
  const std::string text =
      Input("ids", {2, 4}) + Input("x", {2, 3}) + Op("TanH", "x", "t") + HostLayer("t", "h") +
      Op("Slice", "ids", "first rest", "slice_param { slice_point: 1 }") +
      Op("Concat", "rest t", "mixed") + Op("Permute", "first", "p", "permute_param { order: 1 }") +
      Op("Embed", "p", "y", "embed_param { input_dim: 5000 num_output: 2 }");
  Net net = SeededNet(text, {.precision = Precision::kFp16});
  Net plain = SeededNet(text, kPlain);
  for (Net* each : {&net, &plain}) {
    Set(*each->blob_by_name("ids"), Ramp(8, 4097));
    each->Forward();
  }
  EXPECT_EQ(Values(net, "y"), Values(plain, "y"));
  EXPECT_EQ(Values(net, "mixed")[1], 4099);
  EXPECT_EQ(Values(net, "rest"), Values(plain, "rest"));
}

TEST(GpuLayers, RecurrentStateStaysThereAndFollowsTheMode) {
  Net net = SeededNet(Lstm(2, 4));
  Net plain = SeededNet(Lstm(2, 4), kPlain);
  for (const bool gpu : {true, false, false, true, true, true, true}) {
    gpu ? set_mode_gpu() : set_mode_cpu();
    EXPECT_THAT(Values(*net.Forward()[0]), Near(Values(*plain.Forward()[0])));
  }
  EXPECT_THAT(net.report().layers_on_cpu, ElementsAre());
  EXPECT_EQ(net.report().uploads, 2);  // The inputs.
  EXPECT_EQ(net.report().downloads, 1);
}

TEST(GpuLayers, AnLstmRunsInHalfPrecision) {
  Net net = SeededNet(Lstm(5, 9), {.precision = Precision::kFp16});
  Net plain = SeededNet(Lstm(5, 9), kPlain);
  for (int run = 0; run < 2; ++run)
    EXPECT_THAT(Values(*net.Forward()[0]), Near(Values(*plain.Forward()[0]), 1e-2F));
}

using Sequence = OnStandIn;

TEST_F(Sequence, SharesOneCopyOfTheWeightsAmongItsSteps) {
  constexpr std::size_t kHiddenWeightBytes = sizeof(float) * 4 * 256 * 256;
  const std::size_t before = counters_.bytes_in_use;
  Net net = SeededNet(Lstm(20, 256));
  net.Forward();
  EXPECT_LT(counters_.bytes_in_use - before, 2 * kHiddenWeightBytes);
}

}  // namespace
}  // namespace infer::test
