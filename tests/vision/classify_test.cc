// Runs the classify program.

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>
#include <nlohmann/json.hpp>

#include "tests/vision/program.hpp"

namespace infer::vision_test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::MatchesRegex;
using testing::Not;

TEST_F(Classify, LeavesOutOnlyTheLayersThatTheResultDoesNotNeed) {
  const std::string picture = UseEchoModel();
  const std::string expected = Run({picture}).out;
  const std::string echo = "input: 'data' input_dim: [1, 3, 1, 1] " + std::string(kFlatten);
  const auto end_with = [&](const std::string& type) {
    model_ = scratch_.Write("more/deploy.prototxt", echo + "layer { name: 'more' type: '" + type +
                                                        "' bottom: 'flat' top: 'more' }");
  };
  end_with("FocalLoss");
  EXPECT_EQ(Run({picture}).out, expected);
  end_with("Calibrate");
  ExpectRefusal({picture}, 1, Mentions("Calibrate", "-until flat"));
  EXPECT_EQ(Run({picture, "-blob", "flat"}).out, expected);
}

TEST_F(Classify, PrintsCaffesLinesAndWhatWasApplied) {
  const Outcome outcome = Run({sneaker_});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.out,
              MatchesRegex("[01]\\.[0-9]{4} - \"Sneaker\"\n(0\\.[0-9]{4} - \"[^\"]+\"\n){4}"));
  EXPECT_THAT(outcome.err, Mentions("preprocess.prototxt, labels.txt", "28x28 (area), grey",
                                    "mean 73", "on CPU\n"));
}

TEST_F(Classify, CalibratesFromPicturesAndThenRunsInInt8) {
  const std::string file = scratch_.Path("ranges");
  const Outcome made = Run({sneaker_, bag_, "-calibrate", file});
  EXPECT_EQ(made.status, 0) << made.err;
  EXPECT_THAT(made.out, Mentions("layers in int8", "error of \"prob\""));
  const Outcome run = Run({sneaker_, "-precision", "int8", "-calibration", file, "-top", "1"});
  EXPECT_THAT(run.out, HasSubstr("Sneaker"));
  EXPECT_THAT(run.err, HasSubstr("on CPU, in int8\n"));

  const std::string picture = scratch_.Write("a.png", "kept");
  ExpectRefusal({"-calibrate", picture, bag_}, 1, Mentions("not the picture", picture));
  ExpectRefusal({sneaker_, "-max-error", "0.1"}, 2, HasSubstr("-calibrate"));
}

TEST_F(Classify, AppliesItsFlags) {
  const std::string picture = UseEchoModel();
  EXPECT_EQ(Run({picture}).out, "30.0000 - \"2\"\n20.0000 - \"1\"\n10.0000 - \"0\"\n");
  EXPECT_EQ(Run({"-mean", "-1,2,30", picture, "--top=1"}).out, "18.0000 - \"1\"\n");
  const Outcome outcome =
      Run({picture, "-rgb", "-mean=1,2,3", "-scale", "0.5", "-resize", "3,5", "-top", "1"});
  EXPECT_EQ(outcome.out, "14.5000 - \"0\"\n");
  EXPECT_THAT(outcome.err, Mentions("3x5", "centre crop 1x1", "mean R=1 G=2 B=3, scale 0.5"));
}

TEST_F(Classify, TakesCaffesFiveArguments) {
  const std::string picture = UseEchoModel();
  const std::string labels = scratch_.Write("names.txt", "blue\ngreen\nred\n");
  for (const char* name : {"imagenet.binaryproto", "imagenet.mean"}) {
    const Outcome outcome = Run({scratch_.Write(name, BinaryProto({1, 2, 30})), labels, picture});
    EXPECT_EQ(outcome.out, "18.0000 - \"green\"\n9.0000 - \"blue\"\n0.0000 - \"red\"\n");
    EXPECT_THAT(outcome.err, Mentions("B=1 G=2 R=30", "averaged per channel"));
  }
}

TEST_F(Classify, LetsFlagsWinOverSidecars) {
  const std::string picture = UseEchoModel();
  scratch_.Write("echo/preprocess.prototxt", "channel_order: RGB scale: 2");
  scratch_.Write("echo/synset_words.txt", "a\nb\nc\n");
  scratch_.WriteNpy("echo/mean.npy", {1}, {5});
  EXPECT_EQ(Run({picture, "-top", "1"}).out, "50.0000 - \"a\"\n");

  const Outcome flags = Run({picture, "-top", "1", "-bgr", "-mean", "0", "-labels",
                             scratch_.Write("other.txt", "x\ny\nz\n")});
  EXPECT_EQ(flags.out, "60.0000 - \"z\"\n");
  EXPECT_THAT(flags.err, HasSubstr("using preprocess.prototxt from"));

  const Outcome bare = Run({picture, "-top", "1", "-no-sidecars"});
  EXPECT_EQ(bare.out, "30.0000 - \"2\"\n");
  EXPECT_THAT(bare.err, Not(HasSubstr("using")));
}

TEST_F(Classify, ReadsLabelsAsEditorsSaveThem) {
  using namespace std::string_literals;
  const std::string picture = UseEchoModel();
  for (const std::string& text : {"\xEF\xBB\xBFx\r\ny\r\n\xC3\xA9\r\n\r\n"s, "x\ny\n\xC3\xA9"s,
                                  "\xFF\xFEx\0\n\0y\0\n\0\xE9\0\n\0"s}) {
    EXPECT_EQ(Run({picture, "-labels", scratch_.Write("names.txt", text)}).out,
              "30.0000 - \"\xC3\xA9\"\n20.0000 - \"y\"\n10.0000 - \"x\"\n");
  }
}

TEST_F(Classify, WarnsOfADrawingThatIsOnlyInAlphaAndGoesOn) {
  UseEchoModel();
  cv::Mat drawing = cv::Mat::zeros(4, 4, CV_8UC4);
  drawing.row(1) = cv::Scalar(0, 0, 0, 255);
  const std::string file = scratch_.Write("digit.png", Encode(".png", drawing));
  const Outcome outcome = Run({file, "-top", "1"});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.out, "0.0000 - \"0\"\n");
  EXPECT_THAT(outcome.err, Mentions("classify: warning: " + file + ": ", "alpha channel"));
}

TEST_F(Classify, MentionsSubfoldersAndTakesThemIfAsked) {
  const std::string picture = ReadFile(UseEchoModel());
  const std::string deep = scratch_.Write("set/a/in/1.png", picture);
  const std::string top = scratch_.Write("set/b.png", picture);
  const std::string other = scratch_.Write("set/c.png/2.png", picture);
  scratch_.Write("set/.hidden/3.png", picture);
  scratch_.Write("elsewhere/4.png", picture);
  std::filesystem::create_directory_symlink("..", scratch_.Path("set/a/circle"));
  std::filesystem::create_directory_symlink("../../elsewhere", scratch_.Path("set/c.png/link"));
  const auto answer = [](const std::string& name) { return Heading(name) + "30.0000 - \"2\"\n"; };

  const Outcome flat = Run({scratch_.Path("set"), "-top", "1"});
  EXPECT_EQ(flat.status, 0);
  EXPECT_EQ(flat.out, answer(top));
  EXPECT_THAT(flat.err, Mentions("set: its 2 subfolders are searched only with -recursive"));
  ExpectRefusal({scratch_.Path("set/a")}, 1, Mentions("no pictures", "-recursive"));

  const Outcome all = Run({scratch_.Path("set/"), "-top", "1", "-recursive"});
  EXPECT_EQ(all.status, 0);
  EXPECT_EQ(all.out, answer(deep) + answer(top) + answer(other) +
                         answer(scratch_.Path("set/c.png/link/4.png")));
  EXPECT_THAT(all.err, testing::Not(Mentions("subfolder")));
}

TEST_F(Classify, TakesAFoldersPicturesInOrder) {
  const std::string second = scratch_.Write("in/z\xC3\xBC \xE7\x8C\xAB.png", ReadFile(sneaker_));
  const std::string first = scratch_.Write("in/a.PNG", ReadFile(bag_));
  for (const char* other : {"in/notes.txt", "in/._a.png", "in/inner.png/b.png"}) {
    scratch_.Write(other, "not a picture");
  }
  const Outcome outcome = Run({scratch_.Path("in"), "-top", "1"});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.out, Heading(first) + Run({bag_, "-top", "1"}).out + Heading(second) +
                             Run({sneaker_, "-top", "1"}).out);
  EXPECT_THAT(outcome.err, Not(HasSubstr("\r")));
}

TEST_F(Classify, GoesOnAfterBadPictures) {
  const std::string cut = scratch_.Write("cut.jpg", Encode(".jpg", Noise(64, 64)).substr(0, 2000));
  const std::string gone = scratch_.Path("gone.png");
  const Outcome outcome = Run({cut, gone, sneaker_, cut, bag_, "-batch", "2", "-top", "1"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_EQ(outcome.out, Run({sneaker_, bag_, "-top", "1"}).out);
  EXPECT_THAT(outcome.err, Mentions("cut.jpg: truncated", "gone.png: ", "3 of 5 pictures failed"));
}

TEST_F(Classify, WritesValidJsonForAnyName) {
  const std::string odd = scratch_.Write("caf\xE9 \"1\"\n.png", ReadFile(sneaker_));
  const Outcome outcome = Run({"-json", odd, scratch_.Write("bad\xFF.png", "text"), bag_});
  EXPECT_EQ(outcome.status, 1);
  auto entries = nlohmann::json::parse(outcome.out);
  ASSERT_EQ(entries.size(), 3);
  EXPECT_EQ(entries[0]["picture"], scratch_.Path("caf\xEF\xBF\xBD \"1\"\n.png"));
  EXPECT_EQ(entries[0]["predictions"].size(), 5);
  EXPECT_EQ(entries[0]["predictions"][0]["index"], 7);
  EXPECT_GT(entries[0]["predictions"][0]["score"], 0.5);
  EXPECT_THAT(entries[1]["error"].get<std::string>(), HasSubstr("not a picture"));
  EXPECT_FALSE(entries[1].contains("predictions"));
  EXPECT_EQ(entries[2]["predictions"][0]["label"], "Bag");
}

TEST_F(Classify, RefusesBadInputWithStatus1) {
  fs::create_directory(scratch_.Path("empty"));
  ExpectRefusal({scratch_.Path("empty")}, 1, Mentions("empty: no pictures"));
  ExpectRefusal({sneaker_, "-labels", scratch_.Write("two.txt", "a\nb\n")}, 1,
                Mentions("two.txt", "2 labels", "10 classes"));
  ExpectRefusal({sneaker_, "-mean", "gone.binaryproto"}, 1, Mentions("gone.binaryproto"));
  ExpectRefusal({sneaker_, "-mean", "1,2,3"}, 1, Mentions(model_, "mean has 3", "has 1"));
  ExpectRefusal({sneaker_, "-gpu", "999"}, 1, Mentions("GPU"));
}

TEST_F(Classify, RefusesWrongUsageWithStatus2) {
  ExpectRefusal({}, 2, Mentions("IMAGE"));
  ExpectRefusal({"mean.binaryproto", sneaker_}, 2, Mentions("MEAN LABELS IMAGE"));
  ExpectRefusal({"mean.npy", "labels.txt", sneaker_, "-mean", "1"}, 2, Mentions("not both"));
  for (const Words& flag : std::vector<Words>{{"-top", "0"},
                                              {"-mean", "1,2"},
                                              {"-mean", "1,2,"},
                                              {"-scale", "1/255"},
                                              {"-resize", "0"},
                                              {"-resize", "2.5"},
                                              {"-shape", "1,1,28,28"},
                                              {"-shape", "data=1,1,28,"},
                                              {"-list", "val.txt"},
                                              {"-root", "pictures"},
                                              {"-output", "features.txt"},
                                              {"-rgb", "-bgr"}}) {
    ExpectRefusal({sneaker_, flag[0], flag[1]}, 2, Mentions(flag[0]));
  }
}

TEST_F(Classify, FailsIfTheResultsCannotBeWritten) {
  out_ = "/dev/full";
  ExpectRefusal({sneaker_, bag_}, 1, Mentions("standard output", "No space left"));
}

TEST_F(Classify, ShowsProgressOnATerminal) {
  const int terminal = posix_openpt(O_RDWR | O_NOCTTY);
  if (terminal < 0) GTEST_SKIP() << "no pseudo-terminals here";
  ASSERT_EQ(grantpt(terminal) | unlockpt(terminal), 0);
  err_ = ptsname(terminal);
  EXPECT_EQ(Run({sneaker_, bag_, "-batch", "1"}).status, 0);
  std::string shown;
  for (char c = 0; read(terminal, &c, 1) == 1;) shown += c;
  close(terminal);
  EXPECT_THAT(shown, Mentions("] 0/2", "] 1/2"));
  EXPECT_THAT(shown, testing::EndsWith("\r\x1B[K"));
}

TEST_F(Classify, DoesNotHoldManyLargePictures) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "AddressSanitizer holds on to freed memory";
#endif
  const std::string large =
      scratch_.Write("large.jpg", Encode(".jpg", cv::Mat::zeros(1400, 1400, CV_8U)));
  Words words(60, large);  // 350 MB when decoded.
  words.insert(words.end(), {"-threads", "2"});
  const Outcome many = Run(words);
  EXPECT_EQ(many.status, 0);
  EXPECT_LT(many.peak_kilobytes, Run({large}).peak_kilobytes + 80'000);
}

TEST_F(Classify, LabelsAndPathsStayText) {
  const std::string picture = scratch_.Write("a\033]0;\n.png", ReadFile(UseEchoModel()));
  const std::string labels = scratch_.Write("labels", "x\ny\n\033[2Jz\n");
  const Outcome run = Run({picture, picture + ".absent", "-labels", labels});
  EXPECT_THAT(run.out, Mentions(R"("\x1b[2Jz")", R"(a\x1b]0;\x0a.png)"));
  EXPECT_THAT(run.err, Mentions(R"(a\x1b]0;\x0a.png.absent)"));
  EXPECT_EQ((run.out + run.err).find('\033'), std::string::npos);
}

}  // namespace
}  // namespace infer::vision_test
