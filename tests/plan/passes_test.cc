#include "tests/support/harness.hpp"
#include "tests/support/plugins.hpp"

namespace infer::test {
namespace {

const std::string kX = Input("x", {1, 16, 6, 6});

std::vector<std::string> MethodsOf(const std::string& layers) {
  ExpectPlanMatchesPlain(kX + layers);
  return Methods(SeededNet(kX + layers));
}

TEST(Plan, MakesOneStepOfAResidualBlock) {
  EXPECT_THAT(
      MethodsOf(Conv("x", "a", 16, 1) + Op("BatchNorm", "a", "b") + Op("Scale", "b", "b") +
                Op("Power", "b", "b", "power_param { scale: 3 shift: 1 }") +
                Op("Dropout", "b", "b") + Op("Eltwise", "x b", "y") + Op("PReLU", "y", "y")),
      ElementsAre("1x1"));
}

TEST(Plan, MergesAffinesThatHaveNoConvolutionBeforeThem) {
  EXPECT_THAT(MethodsOf(Op("BatchNorm", "x", "a") + Op("Scale", "a", "a") + Op("ReLU", "a", "a") +
                        Conv("a", "y", 4, 1)),
              ElementsAre("affine", "1x1"));
}

TEST(Plan, ComputesOnlyThePixelsThatAStridedReaderTakes) {
  const std::string block =
      Conv("x", "a", 16, 1) + Op("Eltwise", "x a", "b") + Conv("b", "y", 16, 1, 0, "stride: 2");
  const auto multiply_adds = [](const std::string& layers) {
    double sum = 0;
    for (const PlanSummary::Step& step : SeededNet(kX + layers).SummarizePlan().steps)
      sum += step.multiply_adds;
    return sum / (16 * 16);
  };
  EXPECT_EQ(multiply_adds(block), 3 * 3 + 3 * 3);
  EXPECT_EQ(multiply_adds(block + Op("TanH", "b", "z")), 6 * 6 + 3 * 3);
}

TEST(Plan, AveragesBeforeAPointwiseConvolutionWhereThatGivesTheSame) {
  const auto first_method = [](const std::string& between, const std::string& fields) {
    return MethodsOf(Conv("x", "a", 24, 1) + between +
                     Op("Pooling", "a", "y", "pooling_param { " + fields + " }"))[0];
  };
  EXPECT_THAT(first_method("", "pool: AVE kernel_size: 2 stride: 2"), HasSubstr("pool"));
  EXPECT_THAT(first_method(Op("BatchNorm", "a", "a"), "pool: AVE kernel_size: 3 stride: 2"),
              HasSubstr("pool"));
  EXPECT_EQ(first_method("", "pool: AVE kernel_size: 3 stride: 2 pad: 1"), "1x1");
  EXPECT_EQ(first_method("", "pool: AVE kernel_size: 1 stride: 3"), "1x1");
  EXPECT_EQ(first_method("", "pool: MAX kernel_size: 2 stride: 2"), "1x1");
  EXPECT_EQ(first_method(Op("ReLU", "a", "a"), "pool: AVE kernel_size: 2 stride: 2"), "1x1");
}

TEST(Plan, MakesOneStepOfEachActivation) {
  for (const char* type : {"ELU", "Exp", "BNLL", "Threshold"})
    EXPECT_THAT(MethodsOf(Op(type, "x", "y")), ElementsAre("activation")) << type;
  EXPECT_THAT(MethodsOf(Op("Swish", "x", "y")), ElementsAre("expression"));
}

TEST(Plan, MakesOneExpressionOfAFunctionOfOneValue) {
  const std::string product = "eltwise_param { operation: PROD }";
  const std::string mish =
      Op("BNLL", "x", "a") + Op("TanH", "a", "b") + Op("Eltwise", "x b", "y", product);
  EXPECT_THAT(MethodsOf(mish), ElementsAre("expression"));
  // A result that is read elsewhere ends it, as does a second input or a table of channels.
  EXPECT_THAT(MethodsOf(mish + Conv("b", "z", 4, 1)), ElementsAre("expression", "eltwise", "1x1"));
  EXPECT_THAT(MethodsOf(Op("TanH", "x", "a") + Op("PReLU", "a", "y")),
              ElementsAre("activation", "activation"));
}

TEST(Plan, IsKeptWhileAnotherThreadCountIsUsed) {
  int lowerings = 0;
  RegisterRecipe("Recipe", {.lower = [&](Ops& ops, BottomTensors x, auto /*weights*/) {
                   ++lowerings;
                   return ops.Tanh(x[0]);
                 }});
  Net net = SeededNet(kX + Op("Recipe", "x", "y"));
  for (const int threads : {1, 3, 3, 1, 3}) {
    net.set_threads(threads);
    net.Forward();
  }
  EXPECT_EQ(lowerings, 2);
}

TEST(Plan, DoesNotFoldPastAnActivationASumOrASecondReader) {
  const std::string conv = Conv("x", "a", 16, 1);
  EXPECT_THAT(MethodsOf(conv + Op("ReLU", "a", "a") + Op("BatchNorm", "a", "y")),
              ElementsAre("1x1", "affine"));
  EXPECT_THAT(MethodsOf(conv + Op("Eltwise", "a x", "b") + Op("Scale", "b", "y")),
              ElementsAre("1x1", "affine"));
  EXPECT_THAT(MethodsOf(conv + Op("Scale", "a", "y") + Op("TanH", "a", "z")),
              ElementsAre("1x1", "affine", "activation"));
  EXPECT_THAT(MethodsOf(conv + Op("Eltwise", "a a", "y")), ElementsAre("1x1", "eltwise"));
}

TEST(Plan, ConcatSliceAndReshapeCostNothing) {
  EXPECT_THAT(MethodsOf(Op("Slice", "x", "a b") + Conv("a", "c", 5, 1) + Conv("b", "d", 6, 1) +
                        Op("Concat", "c d", "e") + Conv("e", "f", 7, 1) + Op("Concat", "e f", "g") +
                        Op("Flatten", "g", "y")),
              ElementsAre("1x1", "1x1", "1x1"));
}

TEST(Plan, ALayerThatDoesNotLowerRunsBetweenTwoPlans) {
  EXPECT_THAT(MethodsOf(Conv("x", "a", 16, 1) +
                        Op("BatchNorm", "a", "b", "batch_norm_param { use_global_stats: false }") +
                        Op("ReLU", "b", "b") + Op("Eltwise", "a b", "y")),
              ElementsAre("1x1", "plain", "activation", "eltwise"));
}

TEST(Plan, MemoryDoesNotGrowWithDepth) {
  const auto bytes = [](int depth) {
    std::string text = Input("0", {1, 16, 32, 32});
    for (int i = 0; i < depth; ++i) text += Conv(std::to_string(i), std::to_string(i + 1), 16, 1);
    return Net::FromMemory(text).SummarizePlan().working_bytes;
  };
  EXPECT_EQ(bytes(50), bytes(2));
}

}  // namespace
}  // namespace infer::test
