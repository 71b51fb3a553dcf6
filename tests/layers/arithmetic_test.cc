// The layers that keep their input's shape.

#include <cmath>

#include "tests/support/harness.hpp"

namespace infer::test {
namespace {

/// Checks a layer on one input.
void ExpectValues(std::string_view type, std::string_view fields, const Shape& shape,
                  const Floats& x, const std::vector<Floats>& weights, const Floats& y) {
  ExpectGives({Input("x", shape) + Op(type, "x", "y", fields), {x}, weights, shape, y});
}

TEST(Relu, ClipsOrLeaksAndKeepsNan) {
  ExpectValues("ReLU", "", {4}, {-2, 3, NAN, INFINITY}, {}, {0, 3, NAN, INFINITY});
  ExpectValues("ReLU", "relu_param { negative_slope: 2 }", {3}, {-2, 3, NAN}, {}, {-4, 3, NAN});
}

TEST(Prelu, HasASlopeForEachChannelOrForAll) {
  ExpectValues("PReLU", "", {1, 2, 2}, {-1, 1, -1, 1}, {{2, -3}}, {-2, 1, 3, 1});
  ExpectValues("PReLU", "prelu_param { channel_shared: true }", {1, 2}, {-1, -2}, {{0.5}},
               {-0.5, -1});
}

TEST(SigmoidAndTanh, SaturateAndKeepNan) {
  const Floats x = {-INFINITY, -200, 0, std::log(3.0F), 200, INFINITY, NAN};
  ExpectValues("Sigmoid", "", {7}, x, {}, {0, 0, 0.5, 0.75, 1, 1, NAN});
  ExpectValues("TanH", "", {7}, x, {}, {-1, -1, 0, 0.8, 1, 1, NAN});
}

TEST(Power, IsAccurateForValuesOfAnySize) {
  ForEachIsa([] {
    for (const float power : {0.3F, -0.75F, 1.5F, 3.0F, 4.0F}) {
      Net net = NewNet(Input("x", {1, 200}) +
                       Op("Power", "x", "y", fmt::format("power_param {{ power: {} }}", power)));
      Floats values(200);
      for (int i = 0; i < 200; ++i) values[i] = std::pow(1.17F, static_cast<float>(i - 100));
      Set(*net.input_blobs()[0], values);
      for (float& value : values) value = std::pow(value, power);
      EXPECT_THAT(Values(*net.Forward()[0]), EachNear(values, 2e-6F)) << power;
    }
  });
}

TEST(Power, ScalesAndShiftsBeforeItRaises) {
  ExpectValues("Power", "power_param { scale: 2 shift: -1 power: 3 }", {2}, {-1, 2}, {}, {-27, 27});
  ExpectValues("Power", "power_param { power: 0.5 }", {2}, {9, -1}, {}, {3, NAN});
  ExpectValues("Power", "power_param { scale: 0 shift: 3 power: 2 }", {1}, {INFINITY}, {}, {9});
  ExpectValues("Power", "power_param { power: 0 }", {1}, {0}, {}, {1});
}

TEST(Dropout, PassesValuesOn) {
  ExpectValues("Dropout", "dropout_param { dropout_ratio: 0.25 }", {1}, {4}, {}, {4});
  ExpectValues("Dropout", "dropout_param { dropout_ratio: 0.25 scale_train: false }", {1}, {4}, {},
               {3});
}

TEST(BatchNorm, DividesItsStatisticsByTheThirdBlob) {
  ExpectValues("BatchNorm", "batch_norm_param { eps: 1 }", {1, 2}, {5, 5},
               {{1000, 2000}, {3000, 8000}, {1000}}, {2, 1});
  ExpectValues("BatchNorm", "batch_norm_param { eps: 4 }", {1, 1}, {6}, {{7}, {7}, {0}}, {3});
}

TEST(BatchNorm, CanUseTheStatisticsOfTheBatch) {
  for (const char* fields : {"batch_norm_param { eps: 0 use_global_stats: false }",
                             "phase: TRAIN batch_norm_param { eps: 0 }"}) {
    ExpectValues("BatchNorm", fields, {2, 2}, {1, 30, 3, 10}, {{9, 9}, {9, 9}, {1}},
                 {-1, 1, 1, -1});
  }
}

TEST(ScaleAndBias, RepeatTheirWeightsAlongTheOtherAxes) {
  ExpectValues("Scale", "scale_param { bias_term: true }", {1, 2, 2}, Ramp(4, 1),
               {{10, 100}, {1, 2}}, {11, 21, 302, 402});
  ExpectValues("Scale", "scale_param { axis: -1 }", {1, 2, 2}, Ramp(4, 1), {{10, 100}},
               {10, 200, 30, 400});
  ExpectValues("Scale", "scale_param { num_axes: 0 }", {1, 2}, {1, 2}, {{3}}, {3, 6});
  ExpectValues("Bias", "bias_param { num_axes: -1 }", {2, 1, 2}, Ramp(4), {{10, 20}},
               {10, 21, 12, 23});
}

TEST(ScaleAndBias, TakeASecondBottomInsteadOfWeights) {
  const std::string inputs = Input("x", {2, 1, 2}) + Input("s", {2, 1});
  ExpectGives({inputs + Op("Scale", "x s", "y", "scale_param { axis: 0 }"),
               {Ramp(4, 1), {10, 100}},
               {},
               {2, 1, 2},
               {10, 20, 300, 400}});
  ExpectGives({inputs + Op("Bias", "x s", "y", "bias_param { axis: 0 }"),
               {Ramp(4, 1), {10, 100}},
               {},
               {2, 1, 2},
               {11, 12, 103, 104}});
  EXPECT_THAT(ErrorOfLoading(inputs + Op("Scale", "x s", "y")),
              HasSubstr("2x1 does not match the input's 2x1x2 from axis 1"));
}

TEST(ScaleAndBias, RepeatASecondBottomAlongItsAxesOfLengthOne) {
  const auto expect = [](const Shape& x, const Shape& s, const std::string& layer,
                         const Floats& y) {
    ExpectGives({Input("x", x) + Input("s", s) + layer, {Ramp(4, 1), {10, 100}}, {}, x, y});
  };
  const std::string scale = Op("Scale", "x s", "y", "scale_param { axis: 0 }");
  expect({1, 2, 2, 1}, {1, 2, 1, 1}, scale, {10, 20, 300, 400});
  expect({2, 1, 1, 2}, {2, 1, 1, 1}, scale, {10, 20, 300, 400});
  expect({1, 2, 1, 2}, {1, 2, 1, 1}, Op("Scale", "x s", "y"), {10, 20, 300, 400});
  expect({2, 2, 1, 1}, {1, 2, 1, 1}, Op("Scale", "x s", "y"), {10, 200, 30, 400});
  expect({1, 2, 1, 2}, {1, 2, 1, 1}, Op("Bias", "x s", "y"), {11, 12, 103, 104});
  ExpectGives({Input("x", {1, 2, 2}) + Input("s", {1, 1, 1}) + Op("Scale", "x s", "y"),
               {Ramp(4, 1), {10}},
               {},
               {1, 2, 2},
               {10, 20, 30, 40}});
  // The two values must not be taken for one of each picture.
  EXPECT_THAT(ErrorOfLoading(Input("x", {2, 2, 3, 3}) + Input("s", {1, 2, 1, 1}) + scale),
              HasSubstr("1x2x1x1 does not match the input's 2x2x3x3 from axis 0"));
}

TEST(Eltwise, RepeatsABottomWithOneValueForEachChannel) {
  const auto expect = [](std::string_view bottoms, std::string_view fields, const Floats& y) {
    ExpectGives({Input("x", {1, 2, 1, 2}) + Input("s", {1, 2, 1, 1}) +
                     Op("Eltwise", bottoms, "y", fmt::format("eltwise_param {{ {} }}", fields)),
                 {{1, 20, 3, 400}, {10, 100}},
                 {},
                 {1, 2, 1, 2},
                 y});
  };
  expect("x s", "operation: PROD", {10, 200, 300, 40000});
  expect("s x", "operation: MAX", {10, 20, 100, 400});
  expect("s s x", "coeff: [1, 2, -1]", {29, 10, 297, -100});
  EXPECT_THAT(ErrorOfLoading(Input("x", {2, 2, 3, 3}) + Input("s", {1, 2, 1, 1}) +
                             Op("Eltwise", "x s", "y")),
              HasSubstr("2x2x3x3 and 1x2x1x1"));
}

TEST(SqueezeAndExcitation, MayKeepTheAxesOfItsPooling) {
  for (const std::string& excite :
       {Op("Scale", "c g", "y", "scale_param { axis: 0 bias_term: true }"),
        Op("Eltwise", "c g", "y", "eltwise_param { operation: PROD }"),
        Op("Eltwise", "g c", "y", "eltwise_param { coeff: [2, -1] }")}) {
    for (const int pictures : {1, 2}) {
      ExpectPlanMatchesPlain(
          Input("x", {pictures, 3, 5, 6}) + Conv("x", "c", 20, 3) +
          Op("Pooling", "c", "p", "pooling_param { pool: AVE global_pooling: true }") +
          Conv("p", "g", 20, 1) + excite + Op("ReLU", "y", "y"));
    }
  }
}

TEST(Eltwise, CombinesAnyNumberOfBottoms) {
  const auto expect = [](std::string_view fields, const Floats& y) {
    ExpectGives({Input("a", {2}) + Input("b", {2}) + Op("Eltwise", "a b a", "y", fields),
                 {{2, -3}, {5, -7}},
                 {},
                 {2},
                 y});
  };
  expect("", {9, -13});
  expect("eltwise_param { coeff: [1, -1, 10] }", {17, -26});
  expect("eltwise_param { operation: PROD }", {20, -63});
  expect("eltwise_param { operation: MAX }", {5, -3});
  EXPECT_THAT(ErrorOfLoading(Input("a", {2}) + Input("b", {2, 1}) + Op("Eltwise", "a b", "y")),
              HasSubstr("2 and 2x1"));
}

TEST(Softmax, WorksOnAnyAxisAndAtAnyMagnitude) {
  const float l = std::log(3.0F);
  ExpectValues("Softmax", "", {1, 2, 2}, {0, 1e4, l, -1e4}, {}, {0.25, 1, 0.75, 0});
  ExpectValues("Softmax", "softmax_param { axis: -1 }", {1, 2, 2}, {0, l, -500, -500}, {},
               {0.25, 0.75, 0.5, 0.5});
  ExpectValues("Softmax", "", {2, 2}, {NAN, 0, -INFINITY, 0}, {}, {NAN, NAN, 0, 1});
}

TEST(Lrn, CountsNeighboursBeyondTheEdgeAsZero) {
  ExpectValues("LRN", "lrn_param { local_size: 3 alpha: 3 beta: 1 k: 2 }", {1, 3, 1, 1}, {1, 2, 3},
               {}, {1 / 7.F, 2 / 16.F, 3 / 15.F});
  ExpectValues("LRN", "lrn_param { local_size: 7 alpha: 7 k: 7 }", {1, 1, 1, 1}, {3}, {},
               {3 / 8.F});
  ExpectValues("LRN",
               "lrn_param { local_size: 3 alpha: 9 beta: 1 k: 5 norm_region: WITHIN_CHANNEL }",
               {1, 1, 1, 3}, {1, 2, 3}, {}, {1 / 6.F, 2 / 15.F, 3 / 14.F});
}

}  // namespace
}  // namespace infer::test
