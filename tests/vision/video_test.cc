// Videos through the programs. The files are YUV4MPEG, which takes no codec to write.

#include <cstdlib>
#include <nlohmann/json.hpp>

#include "tests/vision/program.hpp"

namespace infer::vision_test {
namespace {

using nlohmann::json;
using testing::ElementsAre;

constexpr int kFrames = 70;  // More than one batch.

class Video : public ProgramTest {
 protected:
  Video() : ProgramTest(CLASSIFY_PROGRAM) { UseLayer(kMean); }

  void UseLayer(const std::string& layer) {
    model_ =
        scratch_.Write("net/deploy.prototxt", "input: 'data' input_dim: [1, 1, 8, 8] " + layer);
  }

  /// Frame N is grey, with the value 3 N.
  std::string Ramp() const {
    std::string bytes = "YUV4MPEG2 W64 H48 F10:1 Ip A1:1 Cmono XCOLORRANGE=FULL\n";
    for (int i = 0; i < kFrames; ++i)
      bytes += "FRAME\n" + std::string(std::size_t{64} * 48, static_cast<char>(3 * i));
    return scratch_.Write("ramp.y4m", bytes);
  }

  /// The brightness of each frame, as classify sees it.
  std::vector<double> BrightnessOf(const std::string& video) {
    program_ = CLASSIFY_PROGRAM;
    UseLayer(kMean);
    std::vector<double> values;
    for (const json& entry : json::parse(Run({video, "-json"}).out))
      values.push_back(entry["predictions"][0]["score"]);
    return values;
  }

  /// Writes the ramp, inverted, under this name.
  Outcome Invert(const std::string& name) {
    program_ = TRANSFORM_PROGRAM;
    UseLayer(
        R"(layer { name: "out" type: "Power" bottom: "data" top: "out" power_param { scale: -1 shift: 255 } })");
    return Run({video_, "-output", scratch_.Path(name)});
  }

  static constexpr char kMean[] = R"(layer { name: "mean" type: "Pooling" bottom: "data" top: "mean"
                                             pooling_param { pool: AVE global_pooling: true } })";
  std::string video_ = Ramp();
};

TEST_F(Video, GivesAnEntryForEachFrameAmongPictures) {
  const Outcome outcome = Run({bag_, video_, video_, bag_, "-json"});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  const json entries = json::parse(outcome.out);
  ASSERT_EQ(entries.size(), 2 + 2 * kFrames);
  EXPECT_EQ(entries.front(), entries.back());
  EXPECT_FALSE(entries[0].contains("frame"));
  for (int i = 0; i < 2 * kFrames; ++i) {
    const json& entry = entries[1 + i];
    const int frame = i % kFrames;
    EXPECT_EQ(entry["picture"], video_);
    EXPECT_EQ(entry["frame"], frame);
    EXPECT_NEAR(entry["seconds"], frame / 10.0, 1e-5);
    EXPECT_NEAR(entry["predictions"][0]["score"], 3 * frame, 1);
  }
  EXPECT_THAT(Run({video_}).out, Mentions(Heading(video_ + "#0"), Heading(video_ + "#69")));
}

TEST_F(Video, IsWrittenInEachContainer) {
  for (const char* name : {"a.avi", "a.mp4", "a.mkv", "a.MOV"}) {
    const Outcome outcome = Invert(name);
    ASSERT_EQ(outcome.out, scratch_.Path(name) + "\n") << outcome.err;
    const std::vector<double> values = BrightnessOf(scratch_.Path(name));
    ASSERT_EQ(values.size(), kFrames) << name;
    for (int i = 0; i < kFrames; ++i)
      EXPECT_NEAR(values[i], 255 - 3 * i, 6) << name;  // It is lossy.
  }
}

TEST_F(Video, GetsAKnownContainerInAFolder) {
  ASSERT_EQ(Invert("results").status, 0);
  EXPECT_THAT(FilesIn("results"), ElementsAre("ramp.y4m.mp4"));
  EXPECT_THAT(Invert("a.png").err, Mentions("a.png: cannot write a video in this format"));
}

TEST_F(Video, ThatCannotBeWrittenFailsOnceAndLeavesNothing) {
  scratch_.Write("results/ramp.y4m.mp4/in_the_way", "");
  const Outcome late = Invert("results");
  EXPECT_EQ(late.status, 1);
  EXPECT_THAT(late.err, Mentions("ramp.y4m.mp4: cannot write"));
  EXPECT_THAT(FilesIn("results"), ElementsAre("ramp.y4m.mp4"));

  const Outcome early = Run({video_, "-output", scratch_.Path("gone/a.mp4"), "-json"});
  EXPECT_EQ(early.status, 1);
  const json entries = json::parse(early.out);
  ASSERT_EQ(entries.size(), 1U);
  EXPECT_THAT(entries[0]["error"], Mentions("a.mp4: cannot write: No such file"));
}

TEST_F(Video, ThatIsDamagedIsReported) {
  const Outcome outcome = Run({"gone.mp4", scratch_.Write("text.mp4", "no video"), bag_, "-json"});
  EXPECT_EQ(outcome.status, 1);
  const json entries = json::parse(outcome.out);
  EXPECT_THAT(entries[0]["error"], Mentions("gone.mp4: cannot open"));
  EXPECT_THAT(entries[1]["error"], Mentions("text.mp4: not a video"));
  EXPECT_TRUE(entries[2].contains("predictions"));

  ASSERT_EQ(Invert("whole.avi").status, 0);
  const std::string whole = ReadFile(scratch_.Path("whole.avi"));
  BrightnessOf(scratch_.Write("cut.avi", whole.substr(0, whole.size() * 2 / 3)));
  EXPECT_THAT(ReadFile(err_), Mentions("warning: ", "cut.avi: the video ends after", "says 70"));
}

TEST_F(Video, ItsLibrariesAreLoadedOnlyForOne) {
  setenv("LD_DEBUG", "files", 1);
  const Outcome with_picture = Run({bag_});
  const Outcome with_video = Run({video_});
  unsetenv("LD_DEBUG");
  EXPECT_THAT(with_picture.err, testing::Not(Mentions("videoio")));
  EXPECT_THAT(with_video.err, Mentions("videoio"));
}

}  // namespace
}  // namespace infer::vision_test
