// Runs the transform program, on a network that inverts a picture.

#include <nlohmann/json.hpp>
#include <stdexcept>

#include "infer/picture_transformer.hpp"
#include "tests/vision/program.hpp"

namespace infer::vision_test {
namespace {

constexpr char kInvert[] = R"(
    layer { name: "out" type: "Power" bottom: "data" top: "out" power_param { scale: -1 shift: 255 } })";

cv::Mat Inverted(const cv::Mat& picture) { return cv::Scalar::all(255) - picture; }

class Transform : public ProgramTest {
 protected:
  Transform() : ProgramTest(TRANSFORM_PROGRAM) {
    model_ = scratch_.Write("net/deploy.prototxt",
                            "input: 'data' input_dim: [1, 3, 8, 8] " + std::string(kInvert));
  }

  std::string picture_ = scratch_.Write("in/a.png", Encode(".png", Noise(30, 50)));
  std::string result_ = scratch_.Path("result.png");
};

TEST_F(Transform, WritesTheResultAndPrintsItsName) {
  const Outcome outcome = Run({picture_, "-output", result_, "-tile", "7"});
  EXPECT_EQ(outcome.out, result_ + "\n") << outcome.err;
  EXPECT_TRUE(SamePixels(ReadPicture(result_), Inverted(Noise(30, 50))));
}

TEST_F(Transform, SaysNothingOfLabelsBesideTheModel) {
  scratch_.Write("net/labels.txt", "cat\n");
  const Outcome outcome = Run({picture_, "-output", result_});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, testing::Not(Mentions("labels.txt")));
}

TEST_F(Transform, EnlargesFirstAndGoesOnAfterBadPictures) {
  const Outcome outcome =
      Run({"gone.png", picture_, "-output", scratch_.Path("big"), "-upscale", "1.5", "-json"});
  EXPECT_EQ(outcome.status, 1);
  const auto entries = nlohmann::json::parse(outcome.out);
  EXPECT_THAT(entries[0]["error"], Mentions("gone.png"));
  EXPECT_EQ(entries[1]["width"], 75);
  EXPECT_EQ(ReadPicture(entries[1]["output"].get<std::string>()).size(), cv::Size(75, 45));
}

TEST_F(Transform, RefusesWhatItCannotDo) {
  ExpectRefusal({picture_}, 2, Mentions("-output"));
  ExpectRefusal({picture_, "-output", scratch_.Path("in")}, 1, Mentions("is an input"));
  ExpectRefusal({picture_, "-output", result_, "-preset", "imagenet"}, 1, Mentions("own size"));
}

TEST_F(Transform, MemoryGrowsOnlyWithThePicturesThemselves) {
  model_ = scratch_.Write("net/deploy.prototxt", R"(input: 'data' input_dim: [1, 3, 8, 8]
      layer { name: "wide" type: "Tile" bottom: "data" top: "wide" tile_param { tiles: 20 } }
      layer { name: "parts" type: "Slice" bottom: "wide" top: "out" top: "rest" slice_param { slice_point: 3 } })");
  const auto peak = [&](int side) {
    const std::string file =
        scratch_.Write("flat.png", Encode(".png", cv::Mat::ones(side, side, CV_8U)));
    const Outcome outcome = Run({file, "-output", result_, "-blob", "out"});
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return outcome.peak_kilobytes;
  };
  // Untiled, the wide blob alone would grow by 530 MB.
  EXPECT_LT(peak(1536) - peak(384), 100'000);
}

TEST(PictureTransformer, ProgressCanStopIt) {
  PictureTransformer transformer(NetOf({1, 3, 8, 8}, kInvert), {.tile = 10});
  std::vector<double> parts;
  const auto stop_halfway = [&](double done) {
    parts.push_back(done);
    if (done >= 0.5) throw std::out_of_range("enough");
  };
  EXPECT_THROW(transformer.Transform(Noise(20, 20), stop_halfway), std::out_of_range);
  EXPECT_THAT(parts, testing::ElementsAre(0, 0.25, 0.5));
  EXPECT_TRUE(SamePixels(transformer.Clone().Transform(Noise(20, 20)), Inverted(Noise(20, 20))));
}

}  // namespace
}  // namespace infer::vision_test
