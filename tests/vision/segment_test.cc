// Runs the segment program, on a network whose scores are the picture's blue, green and red.

#include <nlohmann/json.hpp>
#include <opencv2/imgcodecs.hpp>

#include "infer/segmenter.hpp"
#include "tests/vision/program.hpp"

namespace infer::vision_test {
namespace {

using testing::ElementsAre;

constexpr char kEcho[] = R"(layer { name: "same" type: "ReLU" bottom: "data" top: "same" })";

/// Blue, but for a red quarter on the right.
cv::Mat Flag() {
  cv::Mat flag(100, 200, CV_8UC3, {200, 0, 0});
  flag.colRange(150, 200) = cv::Scalar(0, 0, 200);
  return flag;
}

class Segment : public ProgramTest {
 protected:
  Segment() : ProgramTest(SEGMENT_PROGRAM) {
    model_ = scratch_.Write("echo/deploy.prototxt",
                            "input: 'data' input_dim: [1, 3, 20, 20] " + std::string(kEcho));
    scratch_.Write("echo/labels.txt", "sea\ngrass\nbrick\n");
  }

  std::string flag_ = scratch_.Write("in/flag.bmp", Encode(".bmp", Flag()));
};

TEST_F(Segment, PrintsTheSharesLargestFirst) {
  EXPECT_EQ(Run({flag_}).out, "0.7500 - \"sea\"\n0.2500 - \"brick\"\n");
  auto entry = nlohmann::json::parse(Run({flag_, "-json"}).out)[0];
  entry.erase("picture");
  EXPECT_EQ(entry, nlohmann::json::parse(R"({"width": 200, "height": 100, "classes": [
      {"index": 0, "label": "sea", "share": 0.75}, {"index": 2, "label": "brick", "share": 0.25}]})"));
}

TEST_F(Segment, WritesMapsAsPngAndOverlaysWithALegend) {
  const Outcome outcome =
      Run({scratch_.Path("in"), "-output", scratch_.Path("maps"), "-draw", scratch_.Path("drawn")});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  cv::Mat expected = cv::Mat::zeros(100, 200, CV_8U);
  expected.colRange(150, 200) = 2;
  EXPECT_TRUE(
      SamePixels(cv::imread(scratch_.Path("maps/flag.png"), cv::IMREAD_UNCHANGED), expected));

  const cv::Mat overlay = ReadPicture(scratch_.Path("drawn/flag.bmp"));
  const auto changed = [&](int x, int y) {
    return overlay.at<cv::Vec3b>(y, x) != Flag().at<cv::Vec3b>(y, x);
  };
  EXPECT_TRUE(changed(170, 90)) << "the tint";
  EXPECT_TRUE(changed(1, 1)) << "the legend";
  EXPECT_FALSE(changed(100, 90)) << "class 0";
}

TEST_F(Segment, NeverLosesAClassOrAFile) {
  const std::string png = scratch_.Path("a.png");
  ExpectRefusal({flag_, "-output", scratch_.Path("a.jpg")}, 1, Mentions("exact values"));
  ExpectRefusal({flag_, "-output", png, "-draw", png}, 1, Mentions("-output", "-draw", "both"));
  ExpectRefusal({flag_, "-draw", flag_}, 1, Mentions("is an input"));
  EXPECT_THAT(FilesIn("in"), ElementsAre("flag.bmp"));
}

TEST_F(Segment, APictureThatTheNetworkCannotTakeFailsAlone) {
  model_ = scratch_.Write("echo/deploy.prototxt", R"(input: 'data' input_dim: [1, 3, 20, 20]
      layer { name: "pool" type: "Pooling" bottom: "data" top: "pool" pooling_param { kernel_size: 9 } })");
  const std::string tiny = scratch_.Write("tiny.png", Encode(".png", Noise(4, 4)));
  const Outcome outcome = Run({flag_, tiny, flag_, "-own-size", "-batch", "3", "-json"});
  EXPECT_EQ(outcome.status, 1);
  const auto entries = nlohmann::json::parse(outcome.out);
  EXPECT_THAT(entries[1]["error"], Mentions("tiny.png: ", "cannot run at 4x4"));
  EXPECT_EQ(entries[0]["classes"].size(), 2U);
  EXPECT_EQ(entries[2], entries[0]);
}

TEST_F(Segment, TheProgramsPointToEachOther) {
  program_ = CLASSIFY_PROGRAM;
  ExpectRefusal({flag_}, 1, Mentions("`segment`", "`transform`"));
  program_ = DETECT_PROGRAM;
  ExpectRefusal({flag_}, 1, Mentions("`segment`", "`transform`"));
  model_ = Fashion("deploy.prototxt");
  for (const char* program : {DETECT_PROGRAM, SEGMENT_PROGRAM}) {
    program_ = program;
    ExpectRefusal({flag_}, 1, Mentions("`classify`"));
  }
  program_ = TRANSFORM_PROGRAM;
  ExpectRefusal({flag_, "-output", scratch_.Path("a.png")}, 1, Mentions("`classify`"));
}

TEST(Segmenter, ALetterboxIsTakenOffTheMap) {
  Segmenter segmenter(NetOf({1, 3, 40, 40}, kEcho),
                      {.preprocessing = {.geometry = Geometry::kLetterbox}});
  for (const Segmentation& result : segmenter.Clone().SegmentBatch(std::vector(2, Flag()))) {
    EXPECT_EQ(result.classes.size(), Flag().size());
    EXPECT_THAT(result.shares, ElementsAre(0.75, 0, 0.25));
  }
}

}  // namespace
}  // namespace infer::vision_test
