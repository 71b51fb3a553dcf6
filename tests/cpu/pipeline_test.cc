// Steps that hand their rows to one another through rings.

#include "tests/support/harness.hpp"

namespace infer::test {
namespace {

using ::testing::Each;
using ::testing::IsSupersetOf;
using ::testing::Not;

constexpr std::size_t kSmallL2 = 48 << 10;

/// A row of layers with windows of all kinds, on a tall and narrow map.
std::string RandomChain(Dice& dice) {
  int channels = dice.Between(3, 12);
  std::string text =
      Input("b0", {dice.Between(1, 3), channels, dice.Between(150, 260), dice.Between(17, 30)});
  int strides = 0;
  for (int i = 0, layers = dice.Between(2, 5); i < layers; ++i) {
    const std::string in = fmt::format("b{}", i);
    const std::string out = fmt::format("b{}", i + 1);
    const int kernel = dice.Pick({1, 2, 3, 3});
    const int stride = strides < 2 ? dice.Pick({1, 1, 1, 2, 3}) : 1;
    const int kind = dice.Between(0, 4);
    strides += stride - 1;
    if (kind == 0) {
      text += Conv(in, out, channels = dice.Between(4, 20), 1);
    } else if (kind == 1) {
      const int pad = dice.Between(1, 4);
      text += Conv(in, out, channels = dice.Between(4, 12), kernel, pad,
                   fmt::format("stride: {}", stride));
    } else if (kind == 2) {
      text += Conv(
          in, out, channels, kernel, kernel,
          fmt::format("group: {} stride: {} dilation: {}", channels, stride, dice.Between(1, 2)));
    } else if (kind == 3) {
      text += Op("Pooling", in, out,
                 fmt::format("pooling_param {{ pool: {} kernel_size: {} stride: {} pad: {} }}",
                             dice.Between(0, 1), kernel, stride, kernel / 2));
    } else {
      text += Op("Scale", in, out, "scale_param { bias_term: true }");
    }
    if (dice.Flip()) text += Op(dice.Pick({"ReLU", "PReLU"}), out, out);
  }
  return text;
}

/// MobileNet v2's block, from "x" to "y".
std::string InvertedResidual(const Shape& input) {
  return Input("in", input) + Op("TanH", "in", "x") + Conv("x", "wide", 24, 1) +
         Op("ReLU", "wide", "wide") + Conv("wide", "mixed", 24, 3, 1, "group: 24") +
         Op("ReLU", "mixed", "mixed") + Conv("mixed", "narrow", input[1], 1) +
         Op("Eltwise", "x narrow", "y");
}

TEST(Pipeline, RandomChainsGiveWhatThePlainLayersGive) {
  const ScopedL2 cache(kSmallL2);
  EXPECT_THAT(CheckRandomNets(60, RandomChain),
              IsSupersetOf({"1x1, piped", "direct, piped", "depthwise, piped", "max pool, piped",
                            "average pool, piped", "affine, piped"}));
}

TEST(Pipeline, DoesNotWriteOverAResidualThatItsFirstStageStillReads) {
  const ScopedL2 cache(kSmallL2);
  EXPECT_THAT(ExpectPlanMatchesPlain(InvertedResidual({2, 8, 90, 20})),
              IsSupersetOf({"1x1, piped", "depthwise, piped"}));
}

TEST(Pipeline, WritesIntoItsPartOfAConcat) {
  const ScopedL2 cache(kSmallL2);
  EXPECT_THAT(ExpectPlanMatchesPlain(InvertedResidual({1, 8, 120, 20}) + Conv("in", "z", 5, 1) +
                                     Op("Concat", "z y", "both")),
              IsSupersetOf({"depthwise, piped"}));
}

TEST(Pipeline, SparesThreadsAWaitOnValuesThatFitTheCache) {
  const ScopedL2 cache(1 << 20);
  const auto unit = [](int side) {
    return Input("x", {1, 96, side, side}) + Conv("x", "a", 48, 1, 0, "group: 3") +
           Op("ShuffleChannel", "a", "b", "shuffle_channel_param { group: 3 }") +
           Conv("b", "c", 48, 3, 1, "group: 48") + Conv("c", "y", 96, 1, 0, "group: 3");
  };
  const auto pipes = IsSupersetOf({"1x1, piped", "shuffle, piped", "depthwise, piped"});
  EXPECT_THAT(Methods(SeededNet(unit(40), {.threads = 2})), pipes);
  ExpectPlanMatchesPlain(unit(40));
  EXPECT_THAT(Methods(SeededNet(unit(40), {.threads = 1})), Each(Not(HasSubstr("piped"))));
  EXPECT_THAT(Methods(SeededNet(unit(8), {.threads = 2})), Each(Not(HasSubstr("piped"))));
}

TEST(Pipeline, IsNotUsedWhereItWouldSaveNothing) {
  const ScopedL2 cache(kSmallL2);
  EXPECT_THAT(Methods(SeededNet(InvertedResidual({1, 8, 10, 20}), {.threads = 1})),
              Each(Not(HasSubstr("piped"))));
  EXPECT_THAT(Methods(SeededNet(InvertedResidual({1, 8, 40, 200}), {.threads = 16})),
              Each(Not(HasSubstr("piped"))));
}

}  // namespace
}  // namespace infer::test
