#include <limits>
#include <opencv2/imgproc.hpp>
#include <utility>

#include "tests/vision/support.hpp"

namespace infer::vision_test {
namespace {

using testing::ElementsAre;

const Shape kOnePixel = {1, 3, 1, 1};

Classifier With(const Preprocessing& preprocessing, const Shape& input = kOnePixel) {
  return Classifier(NetOf(input), {.preprocessing = preprocessing});
}

std::string Refusal(const Preprocessing& preprocessing, const Shape& input = kOnePixel) {
  return ErrorOf([&] { With(preprocessing, input); });
}

/// What the network is given for a pixel of blue 10, green 20 and red 30.
std::vector<float> InputFor(const Preprocessing& preprocessing, const Shape& input = kOnePixel) {
  return ByClass(With(preprocessing, input).Classify(cv::Mat(1, 1, CV_8UC3, {10, 20, 30})));
}

cv::Mat Resized(const cv::Mat& picture, cv::Size size, int method = cv::INTER_LINEAR) {
  cv::Mat resized;
  cv::resize(picture, resized, size, 0, 0, method);
  return resized;
}

TEST(Preprocessing, SubtractsThenScalesInTheNetworksOrder) {
  EXPECT_THAT(InputFor({}), ElementsAre(10, 20, 30));
  EXPECT_THAT(InputFor({.mean = {4}, .scale = {0.5}}), ElementsAre(3, 8, 13));
  EXPECT_THAT(InputFor({.mean = {1, 2, 3}, .scale = {1, 2, 3}}), ElementsAre(9, 36, 81));
  EXPECT_THAT(
      InputFor({.channel_order = ChannelOrder::kRgb, .mean = {1, 2, 3}, .scale = {1, 2, 3}}),
      ElementsAre(29, 36, 21));
}

TEST(Preprocessing, GivesGreyToOneChannel) {
  EXPECT_THAT(InputFor({}, {1, 1, 1, 1}), ElementsAre(22));  // 0.114 B + 0.587 G + 0.299 R
  EXPECT_THAT(InputFor({.channel_order = ChannelOrder::kRgb}, {1, 1, 1, 1}), ElementsAre(22));
}

TEST(Preprocessing, ResizesInEightBitsAndWritesPlanes) {
  const cv::Mat picture = Noise(40, 40)(cv::Rect(3, 5, 17, 11));  // Its rows have gaps.
  const cv::Mat small = Resized(picture, {3, 2});
  std::vector<float> expected;
  for (int c = 0; c < 3; ++c) {
    for (int i = 0; i < 6; ++i) expected.push_back(small.at<cv::Vec3b>(i / 3, i % 3)[c]);
  }
  EXPECT_EQ(ByClass(With({}, {1, 3, 2, 3}).Classify(picture, 18)), expected);
}

TEST(Preprocessing, UsesTheChosenInterpolation) {
  const cv::Mat picture = Noise(31, 47);
  for (const auto& [ours, theirs] : {std::pair(Interpolation::kCubic, cv::INTER_CUBIC),
                                     std::pair(Interpolation::kArea, cv::INTER_AREA)}) {
    EXPECT_TRUE(SamePixels(With({.interpolation = ours}, {1, 3, 4, 6}).Fit(picture),
                           Resized(picture, {6, 4}, theirs)));
  }
}

TEST(Preprocessing, ScalesThenCropsTheCentre) {
  const Shape input = {1, 3, 4, 6};
  const cv::Mat wide = Noise(20, 33);
  const cv::Mat tall = Noise(33, 20);
  EXPECT_TRUE(SamePixels(With({.resize = {8}}, input).Fit(wide),
                         Resized(wide, {13, 8})(cv::Rect(3, 2, 6, 4))));
  EXPECT_TRUE(SamePixels(With({.resize = {8}}, input).Fit(tall),
                         Resized(tall, {8, 13})(cv::Rect(1, 4, 6, 4))));
  EXPECT_TRUE(SamePixels(With({.resize = {6, 12}}, input).Fit(tall),
                         Resized(tall, {12, 6})(cv::Rect(3, 1, 6, 4))));
}

TEST(Preprocessing, RefusesAResizeThatCannotBeCropped) {
  const Shape input = {1, 3, 4, 6};
  EXPECT_THAT(Refusal({.resize = {3}}, input), Mentions("resize 3", "4x6"));
  EXPECT_THAT(Refusal({.resize = {6, 4}}, input), Mentions("resize 6,4", "4x6"));
  EXPECT_THAT(Refusal({.resize = {8, 8, 8}}), Mentions("resize 8,8,8", "neither"));
  EXPECT_THAT(Refusal({.resize = {1 << 30}}), Mentions("more than", "pixels"));
  EXPECT_THAT(ErrorOf([&] { With({.resize = {4}}, input).Fit(Noise(9, 9)); }),
              Mentions("9x9", "too small"));
  EXPECT_THAT(ErrorOf([&] { With({.resize = {256}}, input).Fit(Noise(1, 60000)); }),
              Mentions("1x60000", "too large"));
}

TEST(Preprocessing, TakesGreyAlphaAndSixteenBits) {
  cv::Mat grey = Noise(16, 16, 1);
  for (int i = 0; i < 256; ++i) grey.data[i] = static_cast<unsigned char>(i * 7);  // Each value.
  const cv::Mat alpha = Noise(16, 16, 1, 2);
  const auto merged = [](const std::vector<cv::Mat>& planes) {
    cv::Mat picture;
    cv::merge(planes, picture);
    return picture;
  };
  const cv::Mat colour = merged({grey, grey, grey});
  for (const int channels : {1, 3}) {
    const Classifier classifier = With({}, {1, channels, 16, 16});
    const cv::Mat& expected = channels == 1 ? grey : colour;
    for (const cv::Mat& form :
         {grey, merged({grey, alpha}), colour, merged({grey, grey, grey, alpha})}) {
      EXPECT_TRUE(SamePixels(classifier.Fit(form), expected));
      for (const int factor : {256, 257}) {
        cv::Mat deep;
        form.convertTo(deep, CV_16U, factor);
        EXPECT_TRUE(SamePixels(classifier.Fit(deep), expected)) << factor;
      }
    }
  }
}

TEST(Preprocessing, RefusesOtherMats) {
  Classifier classifier = With({});
  const auto refusal = [&](const cv::Mat& mat) {
    return ErrorOf([&] { classifier.Classify(mat); });
  };
  EXPECT_THAT(refusal({}), Mentions("empty"));
  EXPECT_THAT(refusal(cv::Mat(2, 2, CV_32FC3)), Mentions("CV_32F", "8 or 16 bits"));
  EXPECT_THAT(refusal(cv::Mat(2, 2, CV_8UC(5))), Mentions("1 to 4 channels", "5"));
  EXPECT_THAT(ErrorOf([&] { classifier.ClassifyFitted(std::vector{Noise(2, 2)}); }),
              Mentions("1x1", "Fit"));
  EXPECT_THAT(ErrorOf([&] { classifier.ClassifyBatch(std::vector{Noise(2, 2), cv::Mat()}); }),
              Mentions("pictures[1]", "empty"));
  EXPECT_EQ(classifier.Classify(Noise(2, 2)).size(), 3);
}

TEST(Preprocessing, AveragesAMeanFileOfAnySizePerChannel) {
  const Scratch scratch;
  const std::vector<float> planar = {0, 2, 0, 2, 1, 3, 1, 3, 2, 4, 2, 4};
  const std::vector<float> interleaved = {0, 1, 2, 2, 3, 4, 0, 1, 2, 2, 3, 4};
  for (const std::string& file : {scratch.WriteNpy("nchw.npy", {1, 3, 2, 2}, planar),
                                  scratch.WriteNpy("chw.npy", {3, 2, 2}, planar),
                                  scratch.WriteNpy("hwc.npy", {2, 2, 3}, interleaved),
                                  scratch.WriteNpy("c.npy", {3}, {1, 2, 3}),
                                  scratch.Write("mean.binaryproto", BinaryProto({1, 2, 3}))}) {
    EXPECT_THAT(InputFor({.mean_file = file}), ElementsAre(9, 18, 27)) << file;
  }
  EXPECT_THAT(InputFor({.mean_file = scratch.WriteNpy("hw.npy", {3, 4}, planar)}),
              ElementsAre(8, 18, 28));
}

TEST(Preprocessing, RefusesATableForAMeanWithItsShape) {
  const Scratch scratch;
  for (const Shape& shape : std::vector<Shape>{{2, 3},
                                               {3, 2},
                                               {2, 1},
                                               {3, 3},
                                               {1, 6},
                                               {100, 3},
                                               {3, 784},
                                               {1, 2, 3},
                                               {2, 3, 1},
                                               {2, 1, 3},
                                               {3, 2, 1},
                                               {2},
                                               {2, 3, 1, 1},
                                               {2, 8, 8},
                                               {8, 8, 4}}) {
    const std::string file = scratch.WriteNpy("mean.npy", shape, {});
    EXPECT_THAT(Refusal({.mean_file = file}, {1, 1, 8, 8}),
                Mentions(file, "its shape is " + Blob(shape).shape_string()));
  }
  const std::string own_size = scratch.WriteNpy("own.npy", {2, 3}, {1, 2, 3, 4, 5, 9});
  EXPECT_THAT(With({.mean_file = own_size}, {1, 1, 2, 3}).Describe(), Mentions("mean 4 "));
}

TEST(Preprocessing, RefusesAMeanOrScaleThatDoesNotFit) {
  const Scratch scratch;
  const std::string colour = scratch.WriteNpy("colour.npy", {3}, {1, 2, 3});
  EXPECT_THAT(Refusal({.mean_file = colour}, {1, 1, 1, 1}), Mentions(colour, "has 3", "has 1"));
  EXPECT_THAT(Refusal({.mean = {1}, .mean_file = colour}), Mentions("two means", colour));
  EXPECT_THAT(Refusal({.mean_file = scratch.WriteNpy("many.npy", {2, 3, 2, 2}, {})}),
              Mentions("many.npy", "2 3 2 2"));
  EXPECT_THAT(Refusal({.scale = {1, 2}}), Mentions("scale has 2", "has 3"));
  EXPECT_THAT(Refusal({.mean = {std::numeric_limits<float>::infinity()}}), Mentions("finite"));
}

TEST(Preprocessing, IsDescribed) {
  EXPECT_EQ(With({.mean = {104, 117, 123}}, {1, 3, 4, 6}).Describe(),
            "stretch to 4x6 (linear), BGR 0..255, mean B=104 G=117 R=123, scale 1, on CPU");
  EXPECT_EQ(With({ChannelOrder::kRgb, {8}, Interpolation::kArea, {5}, {1, 2, 3}}).Describe(),
            "shorter side to 8 (area), centre crop 1x1, RGB 0..255, mean 5, scale R=1 G=2 B=3, "
            "on CPU");
}

TEST(Sidecars, AreAllOptional) {
  const Scratch scratch;
  std::vector<std::filesystem::path> found;
  EXPECT_THAT(InputFor(ReadSidecars(scratch.Path("deploy.prototxt"), &found).preprocessing),
              ElementsAre(10, 20, 30));
  EXPECT_THAT(found, testing::IsEmpty());
}

TEST(Sidecars, AreFoundUnderEitherName) {
  const Scratch scratch;
  for (const auto& [mean, labels] :
       {std::pair("mean.npy", "synset_words.txt"), std::pair("mean.binaryproto", "labels.txt")}) {
    const std::vector<std::filesystem::path> files = {scratch.Write(mean, ""),
                                                      scratch.Write(labels, "")};
    std::vector<std::filesystem::path> found;
    const ClassifierOptions options = ReadSidecars(scratch.Path("deploy.prototxt"), &found);
    EXPECT_EQ(options.preprocessing.mean_file, files[0]);
    EXPECT_EQ(options.labels_file, files[1]);
    EXPECT_EQ(found, files);
  }
}

TEST(Sidecars, GiveEverySetting) {
  const Scratch scratch;
  scratch.Write("preprocess.prototxt",
                "channel_order: RGB resize: [8, 9] interpolation: CUBIC mean: [1, 2, 3] scale: 2");
  const Preprocessing read = ReadSidecars(scratch.Path("deploy.prototxt")).preprocessing;
  EXPECT_EQ(read.channel_order, ChannelOrder::kRgb);
  EXPECT_THAT(read.resize, ElementsAre(8, 9));
  EXPECT_EQ(read.interpolation, Interpolation::kCubic);
  EXPECT_THAT(read.mean, ElementsAre(1, 2, 3));
  EXPECT_THAT(read.scale, ElementsAre(2));
}

TEST(Sidecars, AnEmptyFileIsAFailedCopyAndNotAChoiceOfTheDefaults) {
  const Scratch scratch;
  scratch.Write("preprocess.prototxt", "");
  EXPECT_THAT(ErrorOf([&] { ReadSidecars(scratch.Path("deploy.prototxt")); }),
              Mentions("preprocess.prototxt: the file is empty"));
}

TEST(Sidecars, ReportABadSettingByLine) {
  const Scratch scratch;
  for (const std::string bad : {"maen: 1", "mean: [1, 2]", "scale: nan", "resize: 0",
                                "resize: [1, 2, 3]", "channel_order: GBR"}) {
    scratch.Write("preprocess.prototxt", "interpolation: AREA\n" + bad);
    EXPECT_THAT(ErrorOf([&] { ReadSidecars(scratch.Path("deploy.prototxt")); }),
                Mentions("preprocess.prototxt:2", bad.substr(0, bad.find(':'))));
  }
}

}  // namespace
}  // namespace infer::vision_test
