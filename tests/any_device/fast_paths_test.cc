// Every kernel against the plain layer, on seeded random shapes.

#include "tests/support/harness.hpp"

namespace infer::test {
namespace {

/// Makes sure that a test reaches the CPU's methods that it is meant for.
::testing::Matcher<std::set<std::string>> Reaches(std::initializer_list<std::string> methods) {
  if (current_device().is_gpu()) return ::testing::Not(::testing::Contains("plain"));
  return ::testing::IsSupersetOf(methods);
}

/// What may be fused into the convolution that made "y". The layer `residual` makes "r".
std::string Epilogue(Dice& dice, const std::string& residual) {
  std::string text;
  if (dice.Flip())
    text += Op("BatchNorm", "y", "y") + Op("Scale", "y", "y", "scale_param { bias_term: true }");
  const char* last = "y";
  if (dice.Flip()) text += residual + Op("Eltwise", "y r", last = "sum");
  const int activation = dice.Between(0, 3);
  if (activation == 1) text += Op("ReLU", last, last);
  if (activation == 2) text += Op("ReLU", last, last, "relu_param { negative_slope: 0.1 }");
  if (activation == 3) text += Op("PReLU", last, last);
  return text;
}

std::string ConvolutionNet(Dice& dice, const Shape& input, int outputs, const std::string& fields,
                           const char* type = "Convolution") {
  const std::string params = fmt::format("convolution_param {{ num_output: {} bias_term: {} {} }}",
                                         outputs, dice.Flip(), fields);
  return Input("x", input) + Op(type, "x", "y", params) +
         Epilogue(dice, Op(type, "x", "r", params));
}

Shape RandomShape(Dice& dice) {
  return {dice.Between(1, 3), dice.Channels(), dice.Between(1, 12), dice.Between(1, 20)};
}

TEST(FastPath, DirectConvolution) {
  EXPECT_THAT(
      CheckRandomNets(
          120,
          [](Dice& dice) {
            const int groups = dice.Pick({1, 1, 1, 2, 3});
            const Shape kernel = {dice.Between(1, 5), dice.Between(1, 5)};
            const int dilation = dice.Pick({1, 1, 2});
            const Shape input = {dice.Between(1, 2), groups * dice.Between(1, 20),
                                 kernel[0] * dilation + dice.Between(0, 9),
                                 kernel[1] * dilation + dice.Between(0, 14)};
            const Shape moves = {dice.Between(1, 3), dice.Between(1, 3), dice.Between(0, 3),
                                 dice.Between(0, 6)};
            const int outputs = groups * dice.Channels();
            return ConvolutionNet(
                dice, input, outputs,
                fmt::format(
                    "group: {} kernel_size: [{}, {}] dilation: {} stride: [{}, {}] pad: [{}, {}]",
                    groups, kernel[0], kernel[1], dilation, moves[0], moves[1], moves[2],
                    moves[3]));
          }),
      Reaches({"direct"}));
}

TEST(FastPath, PointwiseConvolution) {
  EXPECT_THAT(CheckRandomNets(80,
                              [](Dice& dice) {
                                const Shape input = RandomShape(dice);
                                const int outputs = dice.Between(1, 150);
                                return ConvolutionNet(
                                    dice, input, outputs,
                                    dice.Pick({"kernel_size: 1", "kernel_size: 1 stride: 2",
                                               "kernel_size: 1 pad: 1"}));
                              }),
              Reaches({"1x1"}));
}

TEST(FastPath, DepthwiseConvolution) {
  EXPECT_THAT(CheckRandomNets(
                  150,
                  [](Dice& dice) {
                    const int kernel = dice.Pick({1, 2, 3, 3, 3, 5, 5, 7});
                    const int dilation = dice.Pick({1, 1, 1, 2});
                    const Shape input = {dice.Between(1, 2), dice.Channels() + 1,
                                         kernel * dilation + dice.Between(0, 5),
                                         kernel * dilation + dice.Between(0, 30)};
                    const Shape moves = {dice.Pick({1, 1, 2, 2, 3}), dice.Between(0, kernel + 1)};
                    return ConvolutionNet(
                        dice, input, input[1],
                        fmt::format("group: {} kernel_size: {} dilation: {} stride: {} pad: {}",
                                    input[1], kernel, dilation, moves[0], moves[1]));
                  }),
              Reaches({"depthwise"}));
}

TEST(FastPath, FewOutputsInAGroup) {
  const auto write = [](Dice& dice) {
    const char* type = dice.Pick({"Convolution", "Deconvolution"});
    const int groups = dice.Pick({1, 1, 2, 7});
    const Shape kernel = {dice.Between(1, 5), dice.Between(1, 6)};
    const Shape dilation = {dice.Pick({1, 1, 2}), dice.Pick({1, 1, 1, 3})};
    const Shape input = {dice.Between(1, 2), groups * dice.Between(1, 5),
                         kernel[0] * dilation[0] + dice.Between(4, 8), dice.Between(18, 90)};
    const Shape moves = {dice.Between(1, 3), dice.Pick({1, 1, 2, 3, 4}), dice.Between(0, 2),
                         dice.Between(0, 5)};
    const int outputs = groups * dice.Between(1, 4);
    return ConvolutionNet(
        dice, input, outputs,
        fmt::format(
            "group: {} kernel_size: [{}, {}] dilation: [{}, {}] stride: [{}, {}] pad: [{}, {}]",
            groups, kernel[0], kernel[1], dilation[0], dilation[1], moves[0], moves[1], moves[2],
            moves[3]),
        type);
  };
  EXPECT_THAT(CheckRandomNets(120, write), Reaches({"planar", "planar deconvolution"}));
}

TEST(FastPath, StridesMoveUpThroughAResidualBlock) {
  CheckRandomNets(30, [](Dice& dice) {
    const Shape input = RandomShape(dice);
    const int stride = dice.Between(2, 3);
    const auto reader = [&](const char* top, int own_stride) {
      return Conv("sum", top, 8, 1, 0, fmt::format("stride: {}", own_stride));
    };
    return Input("x", input) + Conv("x", "a", 12, 3, 1) + Op("ReLU", "a", "a") +
           Conv("a", "b", input[1], 1) + Op("Eltwise", "x b", "sum") + Op("ReLU", "sum", "sum") +
           reader("y", stride) + reader("z", dice.Pick({stride, stride, 1}));
  });
}

TEST(FastPath, NarrowGroups) {
  EXPECT_THAT(
      CheckRandomNets(80,
                      [](Dice& dice) {
                        const int groups = dice.Pick({2, 3, 5, 8, 19, 32});
                        const int kernel = dice.Pick({1, 2, 3, 3, 3, 5});
                        const int dilation = dice.Pick({1, 1, 2, 5});
                        const Shape input = {dice.Between(1, 2), groups * dice.Pick({2, 4, 8}),
                                             kernel * dilation + dice.Between(0, 3),
                                             kernel * dilation + dice.Between(0, 20)};
                        const Shape moves = {dice.Pick({1, 1, 2, 3}),
                                             dice.Between(0, kernel * dilation + 1)};
                        return ConvolutionNet(
                            dice, input, input[1],
                            fmt::format("group: {} kernel_size: {} dilation: {} stride: {} pad: {}",
                                        groups, kernel, dilation, moves[0], moves[1]));
                      }),
      Reaches({"narrow groups"}));
}

TEST(FastPath, DepthwiseDeconvolution) {
  EXPECT_THAT(
      CheckRandomNets(
          120,
          [](Dice& dice) {
            const Shape input = {dice.Between(1, 2), dice.Channels() + 1, dice.Between(1, 5),
                                 dice.Between(1, 18)};
            const Shape kernel = {dice.Between(1, 6), dice.Between(1, 10)};
            const Shape moves = {dice.Between(1, 3), dice.Between(1, 4), dice.Pick({1, 1, 2, 3}),
                                 dice.Between(0, (kernel[0] - 1) / 2),
                                 dice.Between(0, (kernel[1] - 1) / 2)};
            return ConvolutionNet(
                dice, input, input[1],
                fmt::format(
                    "group: {} kernel_size: [{}, {}] stride: [{}, {}] dilation: {} pad: [{}, {}]",
                    input[1], kernel[0], kernel[1], moves[0], moves[1], moves[2], moves[3],
                    moves[4]),
                "Deconvolution");
          }),
      Reaches({"depthwise deconvolution"}));
}

TEST(FastPath, WinogradConvolution) {
  EXPECT_THAT(CheckRandomNets(60,
                              [](Dice& dice) {
                                const int most = dice.Pick({8, 8, 40});
                                const Shape input = {dice.Between(1, 2), dice.Between(16, 70),
                                                     dice.Between(3, most), dice.Between(3, most)};
                                const int outputs = dice.Between(16, 70);
                                return ConvolutionNet(
                                    dice, input, outputs,
                                    fmt::format("kernel_size: 3 pad: {}", dice.Pick({0, 1, 1, 4})));
                              }),
              Reaches({"winograd 2x2", "winograd 4x4"}));
}

TEST(FastPath, WinogradWithLargeKernelsDilationAndGroups) {
  EXPECT_THAT(CheckRandomNets(
                  30,
                  [](Dice& dice) {
                    const int kernel = dice.Pick({3, 5, 7});
                    const int dilation = dice.Pick({1, 1, 2, 3});
                    const int groups = dice.Pick({1, 1, 2});
                    const Shape input = {dice.Between(1, 2), groups * dice.Between(16, 36),
                                         kernel * dilation + dice.Between(0, 14),
                                         kernel * dilation + dice.Between(0, 14)};
                    const int outputs = groups * dice.Between(16, 36);
                    return ConvolutionNet(
                        dice, input, outputs,
                        fmt::format("kernel_size: {} dilation: {} group: {} pad: {}", kernel,
                                    dilation, groups, dice.Between(0, kernel / 2 * dilation + 1)));
                  }),
              Reaches({"winograd 2x2", "winograd 4x4"}));
}

TEST(FastPath, WinogradAlongOneAxis) {
  EXPECT_THAT(CheckRandomNets(
                  60,
                  [](Dice& dice) {
                    Shape kernel = {1, dice.Pick({3, 5, 7})};
                    if (dice.Flip()) std::swap(kernel[0], kernel[1]);
                    const int dilation = dice.Pick({1, 1, 2, 3});
                    const int groups = dice.Pick({1, 1, 2});
                    const Shape input = {dice.Between(1, 2), groups * dice.Between(16, 70),
                                         kernel[0] * dilation + dice.Between(0, 14),
                                         kernel[1] * dilation + dice.Between(0, 14)};
                    const int outputs = groups * dice.Between(16, 70);
                    const Shape pad = {dice.Between(0, kernel[0]), dice.Between(0, kernel[1])};
                    return ConvolutionNet(
                        dice, input, outputs,
                        fmt::format("kernel_size: [{}, {}] dilation: {} group: {} pad: [{}, {}]",
                                    kernel[0], kernel[1], dilation, groups, pad[0], pad[1]));
                  }),
              Reaches({"winograd 1x4", "winograd 4x1", "winograd 1x6", "winograd 6x1"}));
}

TEST(FastPath, WinogradWithManyGroups) {
  EXPECT_THAT(CheckRandomNets(20,
                              [](Dice& dice) {
                                const int groups = dice.Pick({3, 4, 6, 7, 8, 12});
                                const Shape input = {dice.Between(1, 2),
                                                     groups * dice.Pick({13, 16, 22, 32, 64}),
                                                     dice.Between(4, 20), dice.Between(4, 20)};
                                const int outputs = groups * dice.Pick({14, 16, 32, 70});
                                return ConvolutionNet(
                                    dice, input, outputs,
                                    fmt::format("kernel_size: 3 pad: 1 group: {}", groups));
                              }),
              Reaches({"winograd 4x4"}));
  EXPECT_THAT(
      ExpectPlanMatchesPlain(Input("x", {30, 256, 2, 2}) + Conv("x", "y", 256, 3, 1, "group: 8")),
      Reaches({"winograd 2x2"}));
}

TEST(FastPath, WinogradWithMoreThreadsThanTiles) {
  const std::string prototxt =
      Input("x", {1, 1536, 12, 12}) + Conv("x", "y", 1536, 3, 1, "group: 96");
  Net alone = SeededNet(prototxt, {.threads = 1});
  const Floats expected = Values(*alone.Forward()[0]);
  if (!current_device().is_gpu()) {
    EXPECT_THAT(Methods(alone), ::testing::Contains(HasSubstr("winograd")));
  }
  for (const int threads : {5, 11, 17, 24}) {
    Net net = SeededNet(prototxt, {.threads = threads});
    EXPECT_THAT(Values(*net.Forward()[0]), Near(expected));
  }
}

TEST(FastPath, WinogradOnMapsThatExceedTheCache) {
  const ScopedL2 cache(8 << 10);
  Dice dice(1);
  for (const char* fields :
       {"kernel_size: 3 pad: 1", "kernel_size: 3 pad: 5 group: 2", "kernel_size: 5 dilation: 2",
        "kernel_size: [7, 1] pad: [3, 0]", "kernel_size: [1, 7]"}) {
    EXPECT_THAT(
        ExpectPlanMatchesPlain(ConvolutionNet(dice, {2, 128, 19, 22}, 32, fields)),
        current_device().is_gpu() ? Reaches({}) : ::testing::Contains(HasSubstr("winograd")));
  }
}

TEST(FastPath, WinogradWithAStride) {
  EXPECT_THAT(
      CheckRandomNets(40,
                      [](Dice& dice) {
                        const auto [kernel, stride] = dice.Pick<std::pair<int, int>>(
                            {{7, 2}, {7, 2}, {8, 2}, {5, 2}, {9, 3}, {11, 3}, {11, 4}});
                        const Shape input = {dice.Between(1, 2), dice.Between(2, 4),
                                             dice.Between(kernel, 70), dice.Between(kernel, 70)};
                        const int outputs = dice.Between(20, 70);
                        return ConvolutionNet(
                            dice, input, outputs,
                            fmt::format("kernel_size: {} stride: {} pad: [{}, {}]", kernel, stride,
                                        dice.Between(0, kernel), dice.Between(0, 3)));
                      }),
      Reaches({"winograd 4x4", "winograd 5x5"}));
  // The pixels of a slice have gaps between them.
  EXPECT_THAT(ExpectPlanMatchesPlain(Input("x", {1, 5, 60, 60}) +
                                     Op("Slice", "x", "a b", "slice_param { slice_point: 2 }") +
                                     Conv("b", "y", 64, 7, 3, "stride: 2")),
              Reaches({"winograd 5x5"}));
}

TEST(FastPath, Deconvolution) {
  EXPECT_THAT(
      CheckRandomNets(
          100,
          [](Dice& dice) {
            const int groups = dice.Pick({1, 1, 2, 5});
            const Shape input = {dice.Between(1, 2), groups * dice.Between(1, 9),
                                 dice.Between(5, 8), dice.Pick({5, 6, 13, 60})};
            const Shape f = {dice.Between(1, 5), dice.Between(1, 5), dice.Between(1, 4),
                             dice.Between(1, 4), dice.Between(0, 2), dice.Between(1, 2)};
            const int outputs = groups * dice.Between(1, 20);
            return ConvolutionNet(
                dice, input, outputs,
                fmt::format("group: {} kernel_size: [{}, {}] stride: [{}, {}] pad: {} dilation: {}",
                            groups, f[0], f[1], f[2], f[3], f[4], f[5]),
                "Deconvolution");
          }),
      Reaches({"deconvolution"}));
}

TEST(FastPath, ConvolutionsThatOutgrowTheCache) {
  ExpectPlanMatchesPlain(Input("x", {1, 24, 130, 127}) + Conv("x", "y", 20, 3, 1));
  ExpectPlanMatchesPlain(Input("x", {2, 600, 13, 11}) + Conv("x", "y", 500, 1));
  ExpectPlanMatchesPlain(Input("x", {1, 200, 9, 9}) + Conv("x", "y", 210, 3, 1));
}

TEST(FastPath, ConvolutionOnOtherAxes) {
  ExpectPlanMatchesPlain(Input("x", {2, 5, 17}) + Conv("x", "y", 9, 3, 1));
  ExpectPlanMatchesPlain(Input("x", {5, 6, 7}) + Conv("x", "y", 9, 3, 1, "axis: 0"));
  ExpectPlanMatchesPlain(Input("x", {2, 3, 5, 6, 7}) + Conv("x", "y", 9, 2, 0, "axis: 2"));
}

TEST(FastPath, InnerProduct) {
  EXPECT_THAT(
      CheckRandomNets(
          40,
          [](Dice& dice) {
            const Shape input = RandomShape(dice);
            const Shape fields = {dice.Between(1, 90), dice.Between(0, 3), dice.Between(0, 1)};
            return Input("x", input) +
                   Op("InnerProduct", "x", "y",
                      fmt::format("inner_product_param {{ num_output: {} axis: {} transpose: {} }}",
                                  fields[0], fields[1], fields[2]));
          }),
      Reaches({"1x1"}));
}

TEST(FastPath, Pooling) {
  EXPECT_THAT(
      CheckRandomNets(
          120,
          [](Dice& dice) {
            const Shape kernel = {dice.Between(1, 5), dice.Between(1, 5)};
            const Shape input = {dice.Between(1, 2), dice.Channels(),
                                 kernel[0] + dice.Between(0, 9), kernel[1] + dice.Between(0, 9)};
            const Shape f = {dice.Between(0, 1), dice.Between(0, 1), dice.Between(1, 3),
                             dice.Between(0, kernel[0] - 1), dice.Between(0, kernel[1] - 1)};
            return Input("x", input) +
                   Op("Pooling", "x", "y",
                      fmt::format("pooling_param {{ pool: {} round_mode: {} stride: {} pad_h: {} "
                                  "pad_w: {} kernel_h: {} kernel_w: {} }}",
                                  f[0], f[1], f[2], f[3], f[4], kernel[0], kernel[1]));
          }),
      Reaches({"max pool", "average pool"}));
}

TEST(FastPath, Normalization) {
  EXPECT_THAT(
      CheckRandomNets(
          60,
          [](Dice& dice) {
            const Shape input = RandomShape(dice);
            const Shape f = {dice.Pick({1, 3, 5, 9}), dice.Pick({75, 40}), dice.Between(0, 1),
                             dice.Between(0, 3)};
            return Input("x", input) +
                   Op("LRN", "x", "a",
                      fmt::format("lrn_param {{ k: 2 local_size: {} beta: 0.{} norm_region: {} }}",
                                  f[0], f[1], f[2])) +
                   Op("Softmax", "x", "b", fmt::format("softmax_param {{ axis: {} }}", f[3]));
          }),
      Reaches({"lrn", "softmax"}));
}

TEST(FastPath, Elementwise) {
  EXPECT_THAT(
      CheckRandomNets(
          100,
          [](Dice& dice) {
            const Shape input = RandomShape(dice);
            const int first = dice.Between(0, 3);
            const int end = dice.Between(first, 4);
            const Shape operand(input.begin() + first, input.begin() + end);
            const char* activation =
                dice.Pick({"ReLU", "PReLU", "Sigmoid", "TanH", "ELU", "Exp", "BNLL"});
            return Input("x", input) + Input("other", input) + Input("operand", operand) +
                   Op("Scale", "x", "a",
                      fmt::format("scale_param {{ axis: {} num_axes: {} bias_term: true }}", first,
                                  end - first)) +
                   Op(activation, "a", "a") +
                   Op("Scale", "x operand", "b", fmt::format("scale_param {{ axis: {} }}", first)) +
                   Op("Bias", "x operand", "c", fmt::format("bias_param {{ axis: {} }}", first)) +
                   Op("Eltwise", "x other", "d",
                      dice.Pick({"eltwise_param { operation: MAX }",
                                 "eltwise_param { operation: PROD }",
                                 "eltwise_param { coeff: [2, -1] }"})) +
                   Op(activation, "d", "d") + Op(activation, "x", "e");
          }),
      Reaches({"affine", "eltwise", "activation"}));
}

TEST(FastPath, ShuffleChannel) {
  CheckRandomNets(30, [](Dice& dice) {
    const int groups = dice.Between(2, 8);
    Shape input = RandomShape(dice);
    input[1] *= groups;
    return Input("x", input) + Op("ShuffleChannel", "x", "y",
                                  fmt::format("shuffle_channel_param {{ group: {} }}", groups));
  });
}

TEST(FastPath, SoftmaxOverFewClasses) {
  for (const int classes : {1, 2, 3, 4, 5, 8})
    ExpectPlanMatchesPlain(Input("x", {2, classes, 9, 31}) + Op("Softmax", "x", "y"));
}

TEST(FastPath, Moves) {
  EXPECT_THAT(CheckRandomNets(80,
                              [](Dice& dice) {
                                Shape input = RandomShape(dice);
                                const int axis = dice.Between(0, 3);
                                input[1] *= 2;
                                input[axis] += 2;
                                return Input("x", input) +
                                       Op("ShuffleChannel", "x", "s",
                                          "shuffle_channel_param { group: 2 }") +
                                       Op("Slice", "s", "a b",
                                          fmt::format("slice_param {{ axis: {} slice_point: {} }}",
                                                      axis, dice.Between(1, input[axis] - 1))) +
                                       Op("Concat", "b x a b", "y",
                                          fmt::format("concat_param {{ axis: {} }}", axis));
                              }),
              Reaches({"shuffle", "copy", "transpose"}));
}

}  // namespace
}  // namespace infer::test
