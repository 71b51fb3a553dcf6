#include "src/plan/passes.hpp"
#include "tests/support/harness.hpp"

namespace infer::test {
namespace {

/// Whether the zeros of a ReLU with four channels are expected in the result of `convolution`.
bool KeepsZeros(const plan::Convolution& convolution) {
  plan::Graph graph;
  const auto add = [&](const plan::Op& op) { return graph.Add(op, {{.w = 16, .c = 4}}); };
  plan::Op relu = plan::Op::Unary(plan::Affine{}, add({.primitive = plan::Input{0}}), 0);
  relu.activation = {.kind = plan::Activation::Kind::kClip, .low = 0};
  const plan::ValueId result = add(plan::Op::Unary(convolution, add(relu), 0));
  return plan::FindRectified(graph)[result];
}

TEST(FindRectified, LooksThroughOnlyADepthwiseConvolutionWithoutBias) {
  EXPECT_TRUE(KeepsZeros({.groups = 4, .weights = {}}));
  EXPECT_TRUE(KeepsZeros({.groups = 4, .weights = {}, .bias = {0, 0, 0, 0}}));
  EXPECT_FALSE(KeepsZeros({.groups = 4, .weights = {}, .bias = {0, 1, 0, 0}}));
  EXPECT_FALSE(KeepsZeros({.groups = 2, .weights = {}}));
}

}  // namespace
}  // namespace infer::test
