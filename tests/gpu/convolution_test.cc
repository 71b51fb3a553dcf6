// Precisions, and how a convolution finds a way to run.

#include <algorithm>
#include <cmath>
#include <tuple>

#include "src/core/half.hpp"
#include "tests/gpu/on_gpu.hpp"

namespace infer::test {
namespace {

TEST(Half, RoundsEveryValueBackToItselfAndTiesToEven) {
  using internal::FloatToHalf;
  using internal::HalfToFloat;
  for (std::uint16_t bits = 0; bits < 0x7BFF; ++bits) {
    const float value = HalfToFloat(bits);
    ASSERT_EQ(FloatToHalf(-value), bits | 0x8000);
    ASSERT_EQ(FloatToHalf((value + HalfToFloat(bits + 1)) / 2), bits + bits % 2);
  }
  EXPECT_EQ(HalfToFloat(0x3C00), 1);
  EXPECT_EQ(HalfToFloat(FloatToHalf(65519)), 65504);
  EXPECT_EQ(HalfToFloat(FloatToHalf(65520)), INFINITY);
  EXPECT_TRUE(std::isnan(HalfToFloat(FloatToHalf(NAN))));
}

TEST(GpuKernels, AllWorkInEachPrecision) {
  const std::string text = Input("x", {2, 3, 9, 11}) + Conv("x", "a", 16, 3, 1) +
                           Op("PReLU", "a", "a") +
                           Op("Slice", "a", "b c", "slice_param { slice_point: 5 }") +
                           Conv("c", "d", 5, 1) + Op("Eltwise", "b d", "e") + Op("ReLU", "e", "e") +
                           Op("LRN", "e", "f") + Op("Concat", "e f c b", "g") +
                           Op("ShuffleChannel", "g", "h", "shuffle_channel_param { group: 2 }") +
                           Op("BatchNorm", "h", "h") +
                           Op("Deconvolution", "h", "i",
                              "convolution_param { num_output: 4 kernel_size: 2 stride: 2 }") +
                           Op("Pooling", "i", "j", "pooling_param { kernel_size: 3 stride: 2 }") +
                           Op("Eltwise", "j j", "k", "eltwise_param { coeff: [1, -0.5] }") +
                           Op("InnerProduct", "k", "l", "inner_product_param { num_output: 70 }") +
                           Op("Softmax", "l", "y");
  for (const Precision precision : {Precision::kFp32, Precision::kTf32, Precision::kFp16}) {
    Net net = SeededNet(text, {.precision = precision});
    for (int run = 0; run < 3; ++run)
      ExpectRightAnswer(net, text, precision == Precision::kFp32 ? 2e-5F : 1e-2F);
  }
}

TEST(GpuKernels, CommonLayersGetTheMethodsMeantForThem) {
  const std::pair<std::string, const char*> layers[] = {
      {Conv("x", "y", 32, 1), "cuBLASLt"},
      {Conv("x", "y", 32, 1, 0, "stride: 2"), "cuBLASLt"},
      {Op("InnerProduct", "x", "y", "inner_product_param { num_output: 10 }"), "cuBLASLt"},
      {Conv("x", "y", 32, 3, 1), "Winograd 4x4"},
      {Conv("x", "y", 32, 3, 1, "stride: 2"), "cuDNN"},
      {Conv("x", "y", 32, 3, 1, "dilation: 2"), "cuDNN"},
      {Conv("x", "y", 32, 3, 1, "group: 2"), "cuDNN"},
      {Conv("x", "y", 32, 3, 1, "group: 32") + Op("ReLU6", "y", "y"), "depthwise"},
      {Op("Pooling", "x", "y", "pooling_param { global_pooling: true }"), "global pooling"},
      {Op("Pooling", "x", "y", "pooling_param { kernel_size: 3 }"), "pooling"},
      {Op("Softmax", "x", "y"), "softmax"},
      {Op("LRN", "x", "y"), "LRN"},
      {Op("TanH", "x", "y"), "element-wise"}};
  for (const auto& [layer, method] : layers) {
    const std::string text = Input("x", {2, 32, 14, 14}) + layer;
    Net net = SeededNet(text);
    ExpectRightAnswer(net, text, 1e-4F);
    EXPECT_THAT(Methods(net).back(), ::testing::StartsWith(method)) << layer;
    EXPECT_THAT(net.report().warnings, ElementsAre());
  }
}

TEST(GpuKernels, AReluKeepsNan) {
  for (const Precision precision : {Precision::kFp32, Precision::kTf32, Precision::kFp16}) {
    for (const std::string& layer :
         {Conv("x", "y", 32, 1), Conv("x", "y", 32, 3, 1), Conv("x", "y", 32, 5, 2),
          Conv("x", "y", 32, 3, 1, "group: 32")}) {
      Net net = SeededNet(Input("x", {1, 32, 8, 8}) + layer + Op("ReLU", "y", "y"),
                          {.precision = precision});
      net.input_blobs()[0]->mutable_cpu_data()[0] = NAN;
      EXPECT_TRUE(std::isnan(net.Forward()[0]->cpu_data()[0])) << layer;
    }
  }
}

/// The stand-in ends the program if a library is given a tensor that is not aligned to 16 bytes.
TEST(GpuKernels, SlicesAtOddChannelsReachTheLibrariesAligned) {
  for (const int kernel : {1, 3}) {
    const std::string text = Input("x", {2, 12, 5, 5}) + Op("TanH", "x", "t") +
                             Op("Slice", "t", "a b c", "slice_param { slice_point: [1, 6] }") +
                             Conv("b", "d", 6, kernel, kernel / 2) + Op("Eltwise", "d c", "e") +
                             Op("ReLU", "e", "e") + Op("Concat", "a e", "y");
    for (const Precision precision : {Precision::kFp32, Precision::kFp16}) {
      Net net = SeededNet(text, {.precision = precision});
      ExpectRightAnswer(net, text, precision == Precision::kFp32 ? 2e-5F : 1e-2F);
      EXPECT_THAT(Methods(net)[1], ::testing::EndsWith("+ kernel"));
    }
  }
}

TEST(GpuKernels, WinogradTakesALargeBatchInRounds) {
  const std::string text = Input("x", {1, 32, 484, 484}) + Conv("x", "y", 32, 3, 1);
  Net net = SeededNet(text);
  Net cpu = SeededNet(text, {.device = Device::Cpu()});
  EXPECT_THAT(Values(*net.Forward()[0]), Near(Values(*cpu.Forward()[0]), 1e-4F));
  EXPECT_THAT(Methods(net), ElementsAre("Winograd 4x4"));
}

using WithoutLibraries = OnStandIn;

TEST_F(WithoutLibraries, ConvolutionsRunAsAnImplicitGemm) {
  const ScopedEnv injected("STAND_IN_FAULT", "no_plans");
  // An input of three channels, an unaligned slice, groups, and a residual.
  const std::string text =
      Input("x", {2, 3, 19, 21}) + Conv("x", "a", 17, 7, 3, "stride: 2") + Op("PReLU", "a", "a") +
      Op("Slice", "a", "b c", "slice_param { slice_point: 1 }") + Conv("c", "d", 16, 1) +
      Conv("d", "e", 16, 3, 2, "group: 2 dilation: 2") + Op("Eltwise", "d e", "f") +
      Op("ReLU", "f", "f") + Op("Concat", "b f", "y");
  Net net = SeededNet(text);
  for (int run = 0; run < 3; ++run) ExpectRightAnswer(net, text);
  EXPECT_THAT(Methods(net), ::testing::Contains(::testing::StartsWith("implicit GEMM")).Times(3));
  EXPECT_THAT(net.report().warnings, ElementsAre());
}

using Choice = WithLibrariesOnly;

TEST_F(Choice, FallsFromFusedToPlainToTheSimpleKernel) {
  for (const auto& [fault, convolution, product] :
       {std::tuple{"", "cuDNN fused", "cuBLASLt fused"},
        {"no_fused_plans", "cuDNN + kernel", "cuBLASLt + kernel"},
        {"no_plans", "simple", "simple"}}) {
    const ScopedEnv injected("STAND_IN_FAULT", fault);
    Net net = SeededNet(SmallNet());
    ExpectRightAnswer(net);
    EXPECT_THAT(Methods(net), ElementsAre(convolution, "global pooling", product));
    EXPECT_EQ(net.report().warnings.size(), std::string_view(fault) == "no_plans" ? 2U : 0U);
  }
}

TEST_F(Choice, DropsAKernelOfOurOwnThatIsWrongOnTheCard) {
  const ScopedEnv injected("STAND_IN_FAULT", "no_barriers");
  const std::string text = Input("x", {2, 1000}) + Op("Softmax", "x", "y");
  Net net = SeededNet(text);
  ExpectRightAnswer(net, text);
  EXPECT_THAT(Methods(net), ElementsAre("simple"));
  EXPECT_THAT(net.report().warnings, ElementsAre(HasSubstr("softmax, 1000 floats")));
}

TEST_F(Choice, OurOwnKernelHandlesGroupsInBothDirections) {
  const ScopedEnv injected("STAND_IN_FAULT", "no_plans");
  const std::string fields =
      "convolution_param { num_output: 6 group: 2 kernel_size: [2, 3] stride: [3, 2] pad: 1 "
      "dilation: 2 }";
  const std::string text = Input("x", {2, 4, 9, 8}) + Op("Convolution", "x", "a", fields) +
                           Op("Deconvolution", "a", "y", fields) + Op("Scale", "y", "y");
  Net net = SeededNet(text);
  ExpectRightAnswer(net, text);
}

TEST_F(Choice, DropsAPlanWithAnyFault) {
  for (const std::string fault : {"", "wrong", "tf32", "fails", "reads_output", "writes_beside",
                                  "loses_nan", "unrecordable"}) {
    for (const int kernel : {1, 5}) {
      const ScopedEnv injected("STAND_IN_FAULT", "first_plan_" + fault);
      Net net = SeededNet(Input("x", {1, 8, 6, 6}) + Conv("x", "a", 8, kernel, kernel / 2) +
                          Op("ReLU", "a", "a") + Op("Concat", "a x", "y"));
      // With these weights and biases, no fault would show in the layer's own results.
      std::ranges::fill(net.layer_by_name("a")->blobs()[0]->mutable_cpu_span(), 1e-9F);
      std::ranges::fill(net.layer_by_name("a")->blobs()[1]->mutable_cpu_span(), 100.0F);
      net.Forward();
      EXPECT_EQ(counters_.last_workspace == 0, !fault.empty())
          << fault;  // The second plan has none.
      EXPECT_THAT(Methods(net)[0], ::testing::EndsWith("fused"));
    }
  }
}

TEST_F(Choice, LeavesRoomForTheForwardOnASmallCard) {
  // The input, its copy, the arena and the output take 1 MB each.
  const std::string text = Input("x", {1, 16, 125, 125}) + Conv("x", "y", 16, 1);
  const ScopedEnv workspace("STAND_IN_WORKSPACE", "2000000");
  for (const int megabytes : {5, 10}) {
    const ScopedEnv small("STAND_IN_MEMORY", std::to_string(megabytes * 1'000'000));
    Net net = SeededNet(text);
    ExpectRightAnswer(net, text);
    EXPECT_EQ(counters_.last_workspace > 0, megabytes == 10);
  }
}

TEST_F(Choice, ClonesAndSimilarShapesNeedNoSearch) {
  Net net = SeededNet(SmallNet());
  net.Forward();
  const int searches = counters_.plan_searches, replays = counters_.replays;
  Net clone = net.Clone();
  ExpectRightAnswer(clone);
  EXPECT_EQ(counters_.replays, replays);  // Nor a second trial.
  clone.input_blobs()[0]->Reshape(3, 8, 11, 9);
  ExpectRightAnswer(clone);
  EXPECT_GT(counters_.replays, replays);
  EXPECT_EQ(counters_.plan_searches, searches);
}

TEST_F(Choice, KeepsToTheWorkspaceLimit) {
  Net net = SeededNet(SmallNet(), {.gpu_workspace_limit = 1000});
  ExpectRightAnswer(net);
  EXPECT_EQ(counters_.last_workspace, 0U);
}

TEST_F(Choice, LayersOfOneShapeShareTheSearch) {
  const int before = counters_.plan_searches;
  SeededNet(Input("x", {1, 8, 4, 4}) + Conv("x", "a", 8, 1) + Conv("a", "b", 8, 1) +
            Conv("b", "y", 8, 1))
      .Forward();
  EXPECT_EQ(counters_.plan_searches - before, 1);
}

}  // namespace
}  // namespace infer::test
