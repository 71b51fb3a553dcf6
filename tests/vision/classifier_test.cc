#include <fmt/format.h>

#include <cmath>
#include <future>

#include "tests/vision/support.hpp"

namespace infer::vision_test {
namespace {

using testing::ElementsAre;

/// A prototxt layer whose top has its name.
std::string LayerText(std::string_view type, std::string_view bottom, std::string_view top,
                      std::string_view params = "") {
  return fmt::format("layer {{ name: '{0}' type: '{1}' bottom: '{2}' top: '{0}' {3} }}", top, type,
                     bottom, params);
}

std::string ReshapeText(std::string_view bottom, std::string_view top, std::string_view shape) {
  return LayerText("Reshape", bottom, top,
                   fmt::format("reshape_param {{ shape {{ dim: [{}] }} }}", shape));
}

cv::Mat Row(const std::vector<unsigned char>& pixels) {
  return cv::Mat(pixels, true).reshape(1, 1);
}

std::vector<int> Indices(const std::vector<Prediction>& ranking) {
  std::vector<int> indices;
  indices.reserve(ranking.size());
  for (const Prediction& prediction : ranking) indices.push_back(prediction.index);
  return indices;
}

std::string Refusal(const Shape& input, std::string_view layers,
                    const ClassifierOptions& options = {}) {
  return ErrorOf([&] { Classifier(NetOf(input, layers), options); });
}

/// Classifies seven 1x4 pictures together, and each alone. Returns the batch size afterwards.
int ExpectBatchesMatchSingles(int declared, std::string_view layers, int batch_size = 0) {
  Classifier together(NetOf({declared, 1, 1, 4}, layers),
                      {.preprocessing = {.scale = {0.01F}}, .batch_size = batch_size});
  Classifier alone = together.Clone();
  std::vector<cv::Mat> pictures;
  for (int seed = 1; seed <= 7; ++seed) pictures.push_back(Noise(1, 4, 1, seed));
  const auto rankings = together.ClassifyBatch(pictures);
  EXPECT_EQ(together.num_classes(), 4);
  EXPECT_EQ(rankings.size(), pictures.size());
  for (std::size_t i = 0; i < rankings.size(); ++i) {
    EXPECT_THAT(ByClass(rankings[i]),
                testing::Pointwise(testing::FloatNear(1e-6), ByClass(alone.Classify(pictures[i]))));
  }
  return together.batch_size();
}

TEST(Classifier, RanksBestFirstAndTiesByIndex) {
  Classifier classifier(NetOf({1, 1, 1, 6}));
  const cv::Mat picture = Row({5, 9, 5, 0, 9, 7});
  EXPECT_THAT(Indices(classifier.Classify(picture)), ElementsAre(1, 4, 5, 0, 2));
  EXPECT_THAT(classifier.Classify(picture, 1), ElementsAre(testing::FieldsAre(1, 9, "1")));
  EXPECT_THAT(ErrorOf([&] { classifier.Classify(picture, 0); }), Mentions("top is 0"));
}

TEST(Classifier, GivesNoMoreClassesThanThereAre) {
  Classifier classifier(NetOf({1, 1, 1, 2}), {.labels = {"cat", "dog"}});
  EXPECT_THAT(classifier.Classify(Row({1, 2}), 5),
              ElementsAre(testing::FieldsAre(1, 2, "dog"), testing::FieldsAre(0, 1, "cat")));
}

TEST(Classifier, RanksNanLast) {
  const std::string root = LayerText("Power", "flat", "root", "power_param { power: 0.5 }");
  Classifier classifier(NetOf({1, 1, 1, 5}, kFlatten + root), {.preprocessing = {.mean = {10}}});
  const std::vector<Prediction> ranking = classifier.Classify(Row({0, 11, 1, 14, 10}));
  EXPECT_THAT(Indices(ranking), ElementsAre(3, 1, 4, 0, 2));
  EXPECT_TRUE(std::isnan(ranking.back().score));
}

TEST(Classifier, RefusesTheWrongNumberOfLabels) {
  const Scratch scratch;
  const Shape input = {1, 1, 1, 3};
  EXPECT_THAT(Refusal(input, kFlatten, {.labels = {"a", "b"}}), Mentions("2 labels", "3 classes"));
  EXPECT_THAT(Refusal(input, kFlatten, {.labels_file = scratch.Write("four.txt", "a\nb\nc\nd\n")}),
              Mentions("four.txt", "4 labels", "3 classes"));
  EXPECT_THAT(Refusal(input, kFlatten, {.labels_file = scratch.Write("none.txt", "")}),
              Mentions("none.txt"));
}

TEST(Classifier, BatchesWhateverSizeThePrototxtDeclares) {
  EXPECT_EQ(ExpectBatchesMatchSingles(1, kFlatten), 64);
  EXPECT_EQ(ExpectBatchesMatchSingles(10, kFlatten, 3), 3);
  EXPECT_THAT(Classifier(NetOf({1, 1, 1, 4})).ClassifyBatch({}), testing::IsEmpty());
}

TEST(Classifier, KeepsABatchSizeThatIsBuiltIn) {
  EXPECT_EQ(ExpectBatchesMatchSingles(1, ReshapeText("data", "a", "1, -1")), 1);
  EXPECT_EQ(ExpectBatchesMatchSingles(1, ReshapeText("data", "a", "-1")), 1);
  EXPECT_EQ(ExpectBatchesMatchSingles(3, ReshapeText("data", "a", "3, 4"), 5), 3);
  // One picture alone would reshape too, to 2 x 2.
  EXPECT_EQ(ExpectBatchesMatchSingles(2, ReshapeText("data", "a", "2, -1")), 2);
  EXPECT_EQ(ExpectBatchesMatchSingles(10, ReshapeText("data", "a", "1, -1")), 1);
}

TEST(Classifier, RunsPicturesAloneIfRowsAreMergedInside) {
  EXPECT_EQ(ExpectBatchesMatchSingles(1, ReshapeText("data", "a", "1, -1") +
                                             LayerText("Softmax", "a", "b") +
                                             ReshapeText("b", "c", "-1, 4")),
            1);
}

TEST(Classifier, RunsPicturesAloneIfALayerMixesRows) {
  const std::string mix = LayerText("Softmax", "flat", "mixed", "softmax_param { axis: 0 }");
  EXPECT_EQ(ExpectBatchesMatchSingles(1, kFlatten + mix), 1);
}

TEST(Classifier, RefusesNetworksThatDoNotClassifyPictures) {
  EXPECT_THAT(Refusal({1, 2, 4, 4}, kFlatten), Mentions("\"data\"", "1 2 4 4"));
  EXPECT_THAT(Refusal({1, 3}, kFlatten), Mentions("\"data\"", "1 3"));
  EXPECT_THAT(Refusal({1, 3, 4, 4}, LayerText("ReLU", "data", "map")),
              Mentions("\"map\"", "1 3 4 4", "a score for each class"));
  EXPECT_THAT(Refusal({3, 1, 1, 4}, ReshapeText("data", "all", "1, 12")),
              Mentions("only 3 pictures", "\"all\""));
  EXPECT_THAT(
      Refusal({1, 3, 1, 1}, "input: 'extra' input_shape { dim: 1 }" + std::string(kFlatten)),
      Mentions("one input", "extra"));
}

TEST(Classifier, NeedsABlobNameAmongSeveralOutputs) {
  const Shape input = {1, 1, 1, 2};
  const std::string layers =
      kFlatten + LayerText("Power", "data", "twice", "power_param { scale: 2 }");
  EXPECT_THAT(Refusal(input, layers), Mentions("flat", "twice"));
  EXPECT_THAT(Refusal(input, layers, {.blob = "thrice"}), Mentions("thrice"));
  EXPECT_THAT(ByClass(Classifier(NetOf(input, layers), {.blob = "twice"}).Classify(Row({1, 2}))),
              ElementsAre(2, 4));
}

TEST(Classifier, ExtractsAnyBlobBesideClassifying) {
  using testing::FieldsAre;
  const std::string layers = LayerText("Power", "data", "twice", "power_param { scale: 2 }") +
                             LayerText("Flatten", "twice", "flat") +
                             LayerText("Power", "flat", "more", "power_param { shift: 1 }");
  Classifier classifier(NetOf({1, 1, 1, 2}, layers), {.batch_size = 2});
  const std::vector<cv::Mat> pictures = {Row({1, 2}), Row({3, 4}), Row({5, 6})};
  const Shape map = {1, 1, 2};
  EXPECT_THAT(classifier.Extract(pictures, "twice"),
              ElementsAre(FieldsAre(map, ElementsAre(2, 4)), FieldsAre(map, ElementsAre(6, 8)),
                          FieldsAre(map, ElementsAre(10, 12))));
  EXPECT_THAT(classifier.Extract(pictures)[2], FieldsAre(Shape{2}, ElementsAre(11, 13)));
  EXPECT_THAT(ByClass(classifier.Classify(pictures[0])), ElementsAre(3, 5));
  EXPECT_EQ(classifier.batch_size(), 2);
  EXPECT_THAT(ErrorOf([&] { classifier.Extract(pictures, "thrice"); }), Mentions("thrice"));
}

TEST(Classifier, ExtractsFromNetworksThatDoNotClassify) {
  Classifier maps(NetOf({1, 3, 4, 4}, LayerText("ReLU", "data", "map")),
                  {.labels_file = "unread.txt", .features_only = true});
  EXPECT_EQ(maps.Extract(std::vector{Noise(8, 8)})[0].shape, (Shape{3, 4, 4}));
  EXPECT_EQ(maps.num_classes(), 0);
  EXPECT_THAT(ErrorOf([&] { maps.Classify(Noise(8, 8)); }), Mentions("features_only"));
}

TEST(Classifier, ExtractsBlobsWithoutARowForEachPicture) {
  const std::vector<cv::Mat> pictures = {Row({1, 2, 3, 4}), Row({5, 6, 7, 8})};
  Classifier classifier(NetOf({1, 1, 1, 4}, kFlatten + ReshapeText("data", "pairs", "-1, 2")),
                        {.blob = "flat"});
  EXPECT_THAT(classifier.Extract(pictures, "pairs")[1],
              testing::FieldsAre(Shape{2, 2}, ElementsAre(5, 6, 7, 8)));

  Classifier fixed(
      NetOf({3, 1, 1, 4}, ReshapeText("data", "all", "12") + ReshapeText("all", "rows", "3, 4")));
  EXPECT_THAT(ErrorOf([&] { fixed.Extract(pictures, "all"); }), Mentions("\"all\"", "each of 3"));
}

TEST(Classifier, ProvesTheRowsOfEachBlobIndependent) {
  const std::string mix = LayerText("Softmax", "flat", "mixed", "softmax_param { axis: 0 }");
  Classifier classifier(NetOf({1, 1, 1, 2}, kFlatten + mix), {.blob = "flat"});
  const std::vector<cv::Mat> pictures = {Row({1, 2}), Row({3, 4})};
  classifier.ClassifyBatch(pictures);
  EXPECT_THAT(classifier.Extract(pictures, "mixed")[0].values, ElementsAre(1, 1));
}

TEST(Classifier, TellsWhichPartOfAPictureItKeeps) {
  EXPECT_EQ(Classifier(NetOf({1, 1, 1, 4})).FitRegion({30, 20}), cv::Rect2d(0, 0, 30, 20));
  const Classifier cropping(NetOf({1, 1, 2, 2}), {.preprocessing = {.resize = {4}}});
  EXPECT_EQ(cropping.FitRegion({80, 40}), cv::Rect2d(30, 10, 20, 20));
  EXPECT_THAT(ErrorOf([&] { cropping.FitRegion({}); }), Mentions("empty"));
}

TEST(Classifier, ClonesRunOnOtherThreads) {
  const std::string model = Fashion("deploy.prototxt");
  const Classifier original(Net(model, Fashion("weights.caffemodel"), {.threads = 1}),
                            ReadSidecars(model));
  const auto best = [&original](const char* name) {
    Classifier clone = original.Clone();
    const std::vector<cv::Mat> pictures(20, ReadPicture(Fashion(name)));
    return clone.ClassifyBatch(pictures).back()[0].label;
  };
  auto bag = std::async(std::launch::async, best, "pictures/bag.png");
  EXPECT_EQ(best("pictures/sneaker.png"), "Sneaker");
  EXPECT_EQ(bag.get(), "Bag");
}

}  // namespace
}  // namespace infer::vision_test
