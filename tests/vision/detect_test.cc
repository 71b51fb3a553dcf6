// Runs the detect program, on a network that gives the same rows for every picture.

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "tests/vision/program.hpp"

namespace infer::vision_test {
namespace {

using testing::ElementsAre;

/// A length-delimited protobuf field of less than 16 KiB.
std::string Field(int number, const std::string& bytes) {
  const std::size_t size = bytes.size();
  return std::string{static_cast<char>(number << 3 | 2), static_cast<char>(size | 0x80),
                     static_cast<char>(size >> 7)} +
         bytes;
}

/// A BlobProto, as a field of a V1 layer.
std::string StoredBlob(const std::string& shape, const std::vector<float>& values) {
  const std::string raw(reinterpret_cast<const char*>(values.data()),
                        values.size() * sizeof(float));
  return Field(6, Field(7, Field(1, shape)) + Field(5, raw));
}

class Detect : public ProgramTest {
 protected:
  Detect() : ProgramTest(DETECT_PROGRAM) {
    UseRows({0, 2, 0.6F, 0.75F, -0.5F, 1.5F, 0.5F,  //
             0, 1, 0.9F, 0.1F,  0.2F,  0.5F, 0.6F,  //
             0, 3, 0.2F, 0,     0,     1,    1});
  }

  void UseRows(const std::vector<float>& rows) {
    model_ = scratch_.Write("ssd/deploy.prototxt", fmt::format(R"(
        input: "data" input_dim: [1, 1, 1, 1]
        layer {{ name: "rows" type: "InnerProduct" bottom: "data" top: "rows"
                 inner_product_param {{ num_output: {} }} }}
        layer {{ name: "out" type: "Reshape" bottom: "rows" top: "out"
                 reshape_param {{ shape {{ dim: [1, 1, -1, 7] }} }} }})",
                                                               rows.size()));
    const auto count = static_cast<char>(rows.size());
    weights_ = scratch_.Write(
        "ssd/weights.caffemodel",
        Field(2, Field(4, "rows") + StoredBlob({count, 1}, std::vector<float>(rows.size())) +
                     StoredBlob({count}, rows)));
  }

  std::string black_ = Encode(".png", cv::Mat::zeros(100, 200, CV_8UC3));
  std::string picture_ = scratch_.Write("in/a.png", black_);
};

TEST_F(Detect, PrintsBoxesInPixelsBestFirst) {
  const Outcome outcome = Run({picture_});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(outcome.out, "0.9000 - \"1\" 20 20 100 60\n0.6000 - \"2\" 150 0 200 50\n");
  EXPECT_THAT(Run({picture_, "-threshold", "0.2"}).out, Mentions("0.2000 - \"3\" 0 0 200 100\n"));
}

TEST_F(Detect, CalibratesFromPicturesAndThenRunsInInt8) {
  const std::string file = scratch_.Path("ranges");
  const Outcome made = Run({picture_, "-calibrate", file});
  EXPECT_EQ(made.status, 0) << made.err;
  const std::string expected = Run({picture_}).out;
  EXPECT_EQ(Run({picture_, "-precision", "int8", "-calibration", file}).out, expected);
}

TEST_F(Detect, RunsAYoloWithoutItsEvaluation) {
  UseRows({0, 0, 0, 0, 99, 99, -99});
  model_ = scratch_.Write("ssd/deploy.prototxt", R"(
      input: "data" input_dim: [1, 1, 1, 1]
      layer { name: "rows" type: "InnerProduct" bottom: "data" top: "rows" inner_product_param { num_output: 7 } }
      layer { name: "map" type: "Reshape" bottom: "rows" top: "map" reshape_param { shape { dim: [1, 7, 1, 1] } } }
      layer { name: "out" type: "YoloDetectionOutput" bottom: "map" top: "out"
              yolo_detection_output_param { num_classes: 2 num_box: 1 biases: [0.5, 0.5] } }
      layer { name: "eval" type: "DetectionEvaluate" bottom: "out" bottom: "label" top: "eval" })");
  const Outcome outcome = Run({picture_, "-labels", scratch_.Write("names", "cat\ndog\n")});
  EXPECT_EQ(outcome.out, "1.0000 - \"cat\" 50 25 150 75\n") << outcome.err;
  EXPECT_THAT(outcome.err,
              Mentions("leaving out unsupported layers", "-until out", "lack the background"));
}

TEST_F(Detect, MapsBoxesBackThroughTheCrop) {
  // The network sees the pixels from 50, 0 to 100, 50.
  EXPECT_EQ(Run({picture_, "-resize", "2", "-threshold", "0.8"}).out,
            "0.9000 - \"1\" 55 10 75 30\n");
}

TEST_F(Detect, TakesSidecarsAndLabelMaps) {
  scratch_.Write("ssd/labels.txt", "background\ncat\n");
  scratch_.Write("ssd/preprocess.prototxt", "mean: 104");
  const Outcome outcome = Run({picture_, "-scale", "2"});
  EXPECT_THAT(outcome.out, Mentions("\"cat\"", "\"2\""));
  EXPECT_THAT(outcome.err, Mentions("detect: using", "mean 104, scale 2"));

  const std::string map = scratch_.Write(
      "labelmap.prototxt",
      "item { name: '18' label: 2 display_name: 'dog' } item { name: 'cow' label: 1 }");
  EXPECT_THAT(Run({picture_, "-labels", map}).out,
              Mentions("0.9000 - \"cow\"", "0.6000 - \"dog\""));
}

/// A DetectionOutput layer of three classes, which finds each but the background in the one box.
class DetectLabels : public Detect {
 protected:
  DetectLabels() { UseBackground(0); }

  void UseBackground(int background) {
    UseRows({0, 0, 0, 0, 0.9F, 0.8F, 0.7F});
    model_ = scratch_.Write("ssd/deploy.prototxt", fmt::format(R"(
        input: "data" input_dim: [1, 1, 1, 1]
        layer {{ name: "rows" type: "InnerProduct" bottom: "data" top: "rows"
                 inner_product_param {{ num_output: 7 }} }}
        layer {{ name: "parts" type: "Slice" bottom: "rows" top: "offsets" top: "scores"
                 slice_param {{ slice_point: 4 }} }}
        layer {{ name: "priors" type: "PriorBox" bottom: "data" bottom: "data" top: "priors"
                 prior_box_param {{ min_size: 1 }} }}
        layer {{ name: "out" type: "DetectionOutput" top: "out"
                 bottom: "offsets" bottom: "scores" bottom: "priors"
                 detection_output_param {{ num_classes: 3 background_label_id: {} }} }})",
                                                               background));
  }

  Words With(std::string_view labels, std::string_view name = "names") {
    return {picture_, "-labels", scratch_.Write(name, labels)};
  }

  const std::string cat_and_dog_ = "0.8000 - \"cat\" 0 0 200 100\n0.7000 - \"dog\" 0 0 200 100\n";
};

TEST_F(DetectLabels, AreOneForEachClass) {
  const Outcome outcome = Run(With("nothing\ncat\ndog\n"));
  EXPECT_EQ(outcome.out, cat_and_dog_);
  EXPECT_THAT(outcome.err, testing::Not(Mentions("warning")));
  ExpectRefusal(With("cat"), 1, Mentions("names has 1 labels", "3 classes"));
  ExpectRefusal(With("a\nb\nc\nd"), 1, Mentions("names has 4 labels", "3 classes"));
}

TEST_F(DetectLabels, OneTooFewLackTheBackground) {
  for (const char* labels : {"cat\ndog\n", "{2: 'dog', 1: 'cat'}"}) {
    const Outcome outcome = Run(With(labels));
    EXPECT_EQ(outcome.out, cat_and_dog_);
    EXPECT_THAT(outcome.err, Mentions("2 labels", "3 classes", "lack the background, class 0"));
  }
  ExpectRefusal(With("__background__\ncat"), 1, Mentions("2 labels", "3 classes"));
}

TEST_F(DetectLabels, TheBackgroundIsTheLayersOwn) {
  UseBackground(1);
  EXPECT_THAT(Run(With("cat\ndog")).out, Mentions("0.9000 - \"cat\"", "0.7000 - \"dog\""));
  UseBackground(-1);
  ExpectRefusal(With("cat\ndog"), 1, Mentions("2 labels", "3 classes"));
}

TEST_F(DetectLabels, ALabelMapMustNotGoBeyondTheClasses) {
  ExpectRefusal(With("item { name: 'cow' label: 3 }", "map.prototxt"), 1, Mentions("no class 3"));
  const Outcome few = Run(With("item { name: 'dog' label: 2 }", "map.prototxt"));
  EXPECT_THAT(few.out, Mentions("0.8000 - \"1\"", "0.7000 - \"dog\""));
  EXPECT_THAT(few.err, Mentions("warning: ", "1 labels", "3 classes"));
}

TEST_F(DetectLabels, ALabelMapTakesAnEncoding) {
  Words words =
      With("item { name: 'a' label: 1 }\nitem { name: '\xB0\xFC' label: 2 }", "map.prototxt");
  const Outcome without = Run(words);
  EXPECT_THAT(without.out, Mentions("0.7000 - \"°ü\""));
  EXPECT_THAT(without.err, Mentions("map.prototxt:2: ", "-encoding"));
  words.insert(words.end(), {"-encoding", "gbk"});
  EXPECT_THAT(Run(words).out, Mentions("0.7000 - \"包\""));
}

TEST_F(DetectLabels, ClassifyPointsToDetect) {
  program_ = CLASSIFY_PROGRAM;
  ExpectRefusal({picture_}, 1, Mentions("this is a detector", "`detect`"));
  ExpectRefusal(With("a\nb\nc"), 1, Mentions("`detect`"));
  EXPECT_EQ(Run({picture_, "-blob", "scores", "-top", "1"}).out, "0.9000 - \"0\"\n");
  UseRows(std::vector<float>(14));
  ExpectRefusal({picture_}, 1, Mentions("not a score for each class", "`detect`"));
}

TEST_F(Detect, WritesJsonAndGoesOnAfterBadPictures) {
  const Outcome outcome = Run({"gone.png", picture_, "-json", "-threshold", "0.8"});
  EXPECT_EQ(outcome.status, 1);
  auto entries = nlohmann::json::parse(outcome.out);
  EXPECT_THAT(entries[0]["error"].get<std::string>(), Mentions("gone.png"));
  entries[1].erase("picture");
  EXPECT_EQ(entries[1], nlohmann::json::parse(R"({"width": 200, "height": 100, "detections":
      [{"index": 1, "label": "1", "score": 0.9, "box": [20, 20, 100, 60]}]})"));
}

TEST_F(Detect, TakesClassMinus1ForNothing) {
  UseRows({0, -1, 1, -1, -1, -1, -1});
  const Outcome outcome = Run({picture_, "-json", "-threshold", "0"});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(nlohmann::json::parse(outcome.out)[0]["detections"], nlohmann::json::array());
}

TEST_F(Detect, DrawsBoxesWithCaptions) {
  const std::string file = scratch_.Path("boxes.bmp");
  ASSERT_EQ(Run({picture_, "-draw", file}).status, 0);
  EXPECT_THAT(ReadFile(file), testing::StartsWith("BM"));
  const cv::Mat drawing = ReadPicture(file);
  ASSERT_EQ(drawing.size(), cv::Size(200, 100));
  const auto painted = [&](int x, int y) { return drawing.at<cv::Vec3b>(y, x) != cv::Vec3b(); };
  EXPECT_TRUE(painted(20, 40) && painted(99, 40) && painted(60, 59)) << "the box";
  EXPECT_TRUE(painted(21, 10)) << "the caption";
  EXPECT_FALSE(painted(60, 40) || painted(0, 80));
}

TEST_F(Detect, DrawsManyPicturesIntoAFolder) {
  const std::string second = scratch_.Write("in/b.jfif", black_);
  const Outcome outcome = Run({scratch_.Path("in"), "-draw", scratch_.Path("new/boxes")});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.out, Mentions(Heading(picture_), Heading(second)));
  EXPECT_THAT(FilesIn("new/boxes"), ElementsAre("a.png", "b.jfif.png"));
}

TEST_F(Detect, DrawsThePicturesOfSubfoldersIntoSubfolders) {
  scratch_.Write("in/more/a.png", black_);
  EXPECT_EQ(Run({scratch_.Path("in/"), "-recursive", "-draw", scratch_.Path("boxes")}).status, 0);
  EXPECT_THAT(FilesIn("boxes"), ElementsAre("a.png", "more"));
  EXPECT_THAT(FilesIn("boxes/more"), ElementsAre("a.png"));
}

TEST_F(Detect, NeverDrawsOverAPictureOrADrawing) {
  const std::string twin = scratch_.Write("other/a.png", black_);
  ExpectRefusal({picture_, "-draw", picture_}, 1, Mentions("would replace"));
  ExpectRefusal({picture_, "-draw", scratch_.Path("other/../in")}, 1, Mentions("would replace"));
  ExpectRefusal({picture_, twin, "-draw", scratch_.Path("boxes")}, 1, Mentions(twin, "both"));
  ExpectRefusal({picture_, twin, "-draw", scratch_.Path("c.png")}, 1, Mentions("a folder"));
  EXPECT_EQ(ReadFile(picture_), black_);
}

TEST_F(Detect, RefusesWhatItCannotDo) {
  ExpectRefusal({}, 2, Mentions("IMAGE"));
  ExpectRefusal({picture_, "-threshold", "50"}, 2, Mentions("-threshold", "0 to 1"));
  ExpectRefusal({picture_, "-draw", scratch_.Path("a.doc")}, 1, Mentions("a.doc", "format"));
  ExpectRefusal({picture_, "-blob", "rows"}, 1, Mentions("(1x21)", "DetectionOutput"));
}

TEST_F(Detect, ADrawingThatCannotBeWrittenFailsOnlyItsPicture) {
  scratch_.Write("drawn/sneaker.png/in_the_way", "");
  const Outcome run = Run({sneaker_, bag_, "-json", "-draw", scratch_.Path("drawn")});
  EXPECT_EQ(run.status, 1);
  const auto answers = nlohmann::json::parse(run.out);
  EXPECT_THAT(answers[0]["error"], Mentions("sneaker.png: cannot write"));
  EXPECT_EQ(answers[0]["detections"].size(), 2U);
  EXPECT_FALSE(answers[1].contains("error"));
  EXPECT_THAT(FilesIn("drawn"), ElementsAre("bag.png", "sneaker.png"));
}

}  // namespace
}  // namespace infer::vision_test
