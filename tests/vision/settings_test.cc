// Settings files and presets, and the search for the preprocessing.

#include "infer/settings.hpp"

#include <fmt/format.h>

#include "tests/vision/program.hpp"

namespace infer::vision_test {
namespace {

using testing::ElementsAre;

TEST(Settings, EachPresetIsAFileThatCanBeSavedBesideAModel) {
  const Scratch scratch;
  EXPECT_THAT(PresetNames(),
              testing::IsSupersetOf({"imagenet", "mobilenet", "mobilenet-ssd", "res10-face",
                                     "ultraface", "retinaface", "yolov3", "waifu2x", "vdsr"}));
  for (const std::string& name : PresetNames()) {
    scratch.Write("preprocess.prototxt", PresetText(name));
    const DetectorOptions beside = ReadSettings(scratch.Path("deploy.prototxt")).detector;
    const DetectorOptions built_in = ReadSettings("", name).detector;
    EXPECT_FALSE(built_in.preprocessing.mean.empty()) << name;
    EXPECT_EQ(beside.preprocessing.mean, built_in.preprocessing.mean) << name;
    EXPECT_EQ(beside.decoding.format, built_in.decoding.format) << name;
    EXPECT_EQ(beside.labels, built_in.labels) << name;
  }
}

TEST(Settings, FromVersion2OnAMeanWinsOverTheFileBesideIt) {
  const Scratch scratch;
  const std::string mean = scratch.WriteNpy("mean.npy", {3}, {1, 2, 3});
  const auto read = [&](std::string_view text) {
    return ReadSidecars(scratch.Write("preprocess.prototxt", text)).preprocessing;
  };
  EXPECT_EQ(read("version: 2 mean: 5").mean_file, "");
  EXPECT_EQ(read("version: 2 scale: 5").mean_file, mean);
  EXPECT_EQ(read("mean: 5").mean_file, mean);
}

TEST(Settings, AFaultIsNamedWithItsLine) {
  const Scratch scratch;
  const auto error = [&](std::string_view text) {
    return ErrorOf([&] { ReadSettings("", scratch.Write("own.prototxt", text)); });
  };
  EXPECT_THAT(error("version: 3"), Mentions("own.prototxt:1", "reads 1 to 2"));
  EXPECT_THAT(error("\ndetect { treshold: 1 }"), Mentions("own.prototxt:2", "treshold"));
  EXPECT_THAT(error("detect { anchors: [1, -1] }"), Mentions("anchors", "above 0"));
  EXPECT_THAT(error("detect { level { stride: 8 } }"), Mentions("size"));
  EXPECT_THAT(error("transform { upscale: nan }"), Mentions("upscale"));
}

TEST(Preprocessor, PutsALetterboxOnGreyAndMapsItBack) {
  Net net = NetOf({1, 1, 4, 2});
  const Preprocessor preprocessor(net, {.mean = {28}, .geometry = Geometry::kLetterbox});
  const cv::Mat fitted = preprocessor.Fit(cv::Mat(10, 10, CV_8U, 30));
  preprocessor.Write({&fitted, 1}, net);
  EXPECT_THAT(net.Forward()[0]->cpu_span(), ElementsAre(100, 100, 2, 2, 2, 2, 100, 100));
  EXPECT_EQ(preprocessor.FitRegion({10, 10}), cv::Rect2d(0, -5, 10, 20));
}

TEST_F(Classify, FlagsWinOverAPresetWhichWinsOverTheFileBesideTheModel) {
  const std::string picture = UseEchoModel();
  scratch_.Write("echo/preprocess.prototxt", "scale: 9");
  EXPECT_THAT(Run({picture, "-preset", "ssd"}).out, Mentions("-93.0000 - \"2\""));
  EXPECT_THAT(Run({picture, "-preset", "ssd", "-mean", "1"}).out, Mentions("29.0000 - \"2\""));
  EXPECT_EQ(Run({"-print-preset", "ssd"}).out, PresetText("ssd"));
  ExpectRefusal({picture, "-preset", "sdd"}, 1, Mentions("sdd", "mobilenet-ssd"));
}

TEST_F(Classify, SoftmaxGivesProbabilities) {
  const std::string picture = UseEchoModel();
  EXPECT_EQ(Run({picture, "-scale", "0.1", "-softmax"}).out,
            "0.6652 - \"2\"\n0.2447 - \"1\"\n0.0900 - \"0\"\n");
}

TEST_F(Classify, FindsThePreprocessingAndPrintsItAsSettings) {
  UseEchoModel();
  // Class 0 is red, so the network takes RGB.
  std::string list = "gone.png 0\n";
  for (int i = 0; i < 3; ++i) {
    cv::Scalar colour = cv::Scalar::all(100);
    colour[2 - i] = 200;
    const std::string name = fmt::format("{}.png", i);
    scratch_.Write(name, Encode(".png", cv::Mat(6, 4, CV_8UC3, colour)));
    list += fmt::format("{} {}\n", name, i);
  }
  const std::string file = scratch_.Write("list.txt", list);
  const std::string scratch_out = std::exchange(out_, scratch_.Path("echo/preprocess.prototxt"));
  const Outcome search = Run({"-list", file, "-find-preprocessing"});
  EXPECT_EQ(search.status, 1);
  EXPECT_THAT(search.err, Mentions("gone.png"));
  EXPECT_THAT(search.err, testing::Not(Mentions("0..255")));
  EXPECT_THAT(search.out,
              Mentions("on 3 pictures", "# 1.000", "# 0.333", "\nchannel_order: RGB\n"));
  out_ = scratch_out;
  EXPECT_THAT(Run({"-list", file}).out, Mentions("top-1 accuracy: 1.0000"));
}

TEST_F(Classify, FeaturesNeverReplaceAnInput) {
  const std::string picture = UseEchoModel();
  const std::string mean = scratch_.WriteNpy("echo/mean.npy", {3}, {1, 2, 3});
  ExpectRefusal({picture, "-output", mean}, 1, Mentions("mean.npy is an input"));
}

}  // namespace
}  // namespace infer::vision_test
