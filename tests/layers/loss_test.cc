// The layers that compare predictions with the truth.

#include <cmath>
#include <numbers>

#include "tests/support/files.hpp"
#include "tests/support/harness.hpp"

namespace infer::test {
namespace {

const float kLog2 = std::numbers::ln2_v<float>;
const float kLog3 = std::log(3.0F);

struct Array {
  Shape shape;
  Floats values;
};

/// Checks the number that a layer makes of predictions and truth.
void ExpectLoss(std::string_view type, std::string_view fields, const Array& x, const Array& truth,
                float y) {
  ExpectGives({Input("x", x.shape) + Input("t", truth.shape) + Op(type, "x t", "y", fields),
               {x.values, truth.values},
               {},
               {},
               {y}});
}

TEST(Accuracy, CountsLabelsAmongTheBestButNotTies) {
  const Array x{{4, 3}, {3, 2, 1, 3, 2, 1, 3, 2, 1, 5, 5, 0}};
  const Array labels{{4}, {0, 1, 2, 0}};
  ExpectLoss("Accuracy", "", x, labels, 0.25);
  ExpectLoss("Accuracy", "accuracy_param { top_k: 2 }", x, labels, 0.75);
  ExpectLoss("Accuracy", "accuracy_param { top_k: 2 ignore_label: 0 }", x, labels, 0.5);
  ExpectLoss("Accuracy", "accuracy_param { axis: 0 }", x, {{3}, {3, 3, 3}}, 2 / 3.F);
  ExpectLoss("Accuracy", "accuracy_param { ignore_label: -1 }", {{1, 1}, {1}}, {{1}, {-1}}, 0);
  const std::string inputs = Input("x", x.shape) + Input("t", labels.shape);
  ExpectGives(
      {inputs + Op("Accuracy", "x t", "all y"), {x.values, labels.values}, {}, {3}, {0.5, 0, 0}});
  EXPECT_THAT(ErrorOfLoading(inputs + Op("Accuracy", "x t", "y", "accuracy_param { top_k: 4 }")),
              HasSubstr("only 3 classes"));
}

TEST(SoftmaxWithLoss, NormalisesInFourWays) {
  // Two classes at three places, each of which gives both a probability of a half.
  const auto expect = [](std::string_view fields, float divisor) {
    ExpectLoss("SoftmaxWithLoss", fmt::format("loss_param {{ ignore_label: 9 {} }}", fields),
               {{2, 2, 3}, Floats(12, 500)}, {{2, 3}, {0, 1, 9, 1, 9, 0}}, 4 * kLog2 / divisor);
  };
  expect("", 4);
  expect("normalize: false", 2);
  expect("normalization: BATCH_SIZE", 2);
  expect("normalization: FULL normalize: true", 6);
  expect("normalization: NONE", 1);
}

TEST(SoftmaxWithLoss, GivesTheProbabilitiesInASecondTop) {
  ExpectLoss("SoftmaxWithLoss", "softmax_param { axis: 0 }", {{2}, {0, kLog3}}, {{1}, {0}},
             2 * kLog2);
  ExpectGives({Input("x", {1, 2}) + Input("t", {1}) + Op("SoftmaxWithLoss", "x t", "loss y"),
               {{0, kLog3}, {0}},
               {},
               {1, 2},
               {0.25, 0.75}});
}

TEST(SigmoidCrossEntropyLoss, DividesByTheBatchUnlessToldOtherwise) {
  const Array x{{1, 3}, {0, kLog3, -200}};
  ExpectLoss("SigmoidCrossEntropyLoss", "", x, {{1, 3}, {0.5, 0, 0}}, 3 * kLog2);
  ExpectLoss("SigmoidCrossEntropyLoss", "loss_param { ignore_label: -1 normalization: VALID }", x,
             {{1, 3}, {1, -1, 1}}, (kLog2 + 200) / 2);
}

TEST(EuclideanHingeAndMultinomialLoss, AverageOverTheBatch) {
  ExpectLoss("EuclideanLoss", "", {{2, 2}, {1, 2, 3, 4}}, {{2, 1, 2}, {1, 0, 0, 4}}, 3.25);
  const Array scores{{2, 2}, {0.5, 1, -3, 2}};
  ExpectLoss("HingeLoss", "", scores, {{2}, {0, 1}}, 1.25);
  ExpectLoss("HingeLoss", "hinge_loss_param { norm: L2 }", scores, {{2}, {0, 1}}, 2.125);
  ExpectLoss("MultinomialLogisticLoss", "", {{2, 2}, {0.5, 0.5, 1, 0}}, {{2}, {0, 1}},
             (kLog2 + 20 * std::numbers::ln10_v<float>) / 2);
}

TEST(ContrastiveLoss, PullsSimilarPairsAndPushesTheOthers) {
  const auto expect = [](std::string_view fields, float y) {
    ExpectGives({Input("a", {2, 2}) + Input("b", {2, 2}) + Input("t", {2}) +
                     Op("ContrastiveLoss", "a b t", "y", fields),
                 {{3, 4, 1, 2}, {0, 0, 1, 0}, {1, 0}},
                 {},
                 {},
                 {y}});
  };
  expect("", 25 / 4.F);
  expect("contrastive_loss_param { margin: 5 }", 34 / 4.F);
  expect("contrastive_loss_param { margin: 5 legacy_version: true }", 26 / 4.F);
}

TEST(InfogainLoss, TakesItsMatrixFromABottomOrAFile) {
  const Floats matrix = {1, 0, 2, 3};
  const float loss = 2 * std::log(4.0F) + 3 * std::log(4 / 3.F);
  const std::string inputs = Input("x", {1, 2}) + Input("t", {1});
  ExpectGives({inputs + Input("h", {2, 2}) + Op("InfogainLoss", "x t h", "y"),
               {{0, kLog3}, {1}, matrix},
               {},
               {},
               {loss}});
  const TempDir dir;
  const std::string file = dir.Write("h.binaryproto", BlobProto({1, 1, 2, 2}, matrix)).string();
  ExpectLoss("InfogainLoss", fmt::format("infogain_loss_param {{ source: '{}' }}", file),
             {{1, 2}, {0, kLog3}}, {{1}, {1}}, loss);
  EXPECT_THAT(ErrorOfLoading(inputs + Op("InfogainLoss", "x t x", "y")),
              HasSubstr("matrix of 2x2"));
  EXPECT_THAT(ErrorOfLoading(inputs + Op("InfogainLoss", "x t", "y")), HasSubstr("source"));
}

TEST(Losses, NeedNoTop) {
  Net net =
      Net::FromMemory(Input("x", {1, 2}) + Input("t", {1}) + Op("SoftmaxWithLoss", "x t", ""));
  net.Forward();
  EXPECT_THAT(net.output_names(), ElementsAre());
}

TEST(Losses, RefuseLabelsThatDoNotFit) {
  for (const char* type : {"Accuracy", "HingeLoss", "MultinomialLogisticLoss", "SoftmaxWithLoss"}) {
    SCOPED_TRACE(type);
    EXPECT_THAT(ErrorOfLoading(Input("x", {2, 3}) + Input("t", {3}) + Op(type, "x t", "y")),
                HasSubstr("need 2 labels"));
    Net net = Net::FromMemory(Input("x", {2, 3}) + Input("t", {2}) + Op(type, "x t", "y"));
    Set(*net.input_blobs()[1], {0, 3});
    EXPECT_THAT(ErrorOf([&] { net.Forward(); }), HasSubstr("label 3 is outside the range 0 to 2"));
  }
  for (const char* type : {"EuclideanLoss", "SigmoidCrossEntropyLoss"}) {
    EXPECT_THAT(ErrorOfLoading(Input("x", {2, 3}) + Input("t", {2}) + Op(type, "x t", "y")),
                HasSubstr("shapes 2x3 and 2"));
  }
}

}  // namespace
}  // namespace infer::test
