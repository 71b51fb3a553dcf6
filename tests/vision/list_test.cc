// Runs classify with -list and with -output.

#include <nlohmann/json.hpp>

#include "infer/io.hpp"
#include "tests/vision/program.hpp"

namespace infer::vision_test {
namespace {

using testing::ElementsAre;

std::string Colour(double blue, double green, double red) {
  return Encode(".png", cv::Mat(2, 2, CV_8UC3, {blue, green, red}));
}

/// The echo model ranks the classes of `red_` 2, 1, 0, and those of `blue_` 0, 1, 2.
class ClassifyList : public Classify {
 protected:
  ClassifyList() { UseEchoModel(); }

  std::string red_ = scratch_.Write("set/red one 2.png", Colour(1, 2, 3));
  std::string blue_ = scratch_.Write("set/in/blue.png", Colour(6, 5, 4));
};

TEST_F(ClassifyList, CountsTheBestAndTheTopClasses) {
  const std::string list = scratch_.Write(
      "set/val.txt", "red one 2.png 2\nin/blue.png 0\nin/blue.png 1\n" + red_ + " 0\n");
  const Outcome outcome = Run({"-list", list, "-batch", "3"});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.out, "top-1 accuracy: 0.5000 (2 of 4)\ntop-5 accuracy: 1.0000 (4 of 4)\n");
  EXPECT_THAT(Run({"-list", list, "-top", "2"}).out, Mentions("top-2 accuracy: 0.7500 (3 of 4)"));
}

TEST_F(ClassifyList, PutsTheRootBeforeEveryPath) {
  const std::string list = scratch_.Write("val.txt", "in/blue.png 0\n/in/blue.png 0\n");
  EXPECT_THAT(Run({"-list", list, "-root", scratch_.Path("set")}).out, Mentions("(2 of 2)"));
}

TEST_F(ClassifyList, ReadsListsAsEditorsSaveThem) {
  std::string wide = "\xFF\xFE";
  for (const char c : std::string("in/blue.png 0\r\nin/blue.png 1")) wide += {c, '\0'};
  const std::string marked = "\xEF\xBB\xBFin/blue.png\t0 \r\n\r\n  in/blue.png   1\r\n\r\n";
  for (const std::string& text : {wide, marked}) {
    EXPECT_THAT(Run({"-list", scratch_.Write("set/val.txt", text)}).out,
                Mentions("0.5000 (1 of 2)"));
  }
}

TEST_F(ClassifyList, UsesAPathThatExistsAsItIsWritten) {
  scratch_.Write("set/\xB0\xFC.png", Colour(1, 2, 3));
  scratch_.Write("set/é.png", Colour(1, 2, 3));
  for (const char* converted : {"set/°ü.png", "set/包.png", "set/Ã©.png"})
    scratch_.Write(converted, Colour(6, 5, 4));
  const std::string list = scratch_.Write("set/val.txt", "é.png 2\n \xB0\xFC.png\t2\n");
  EXPECT_THAT(Run({"-list", list}).out, Mentions("top-1 accuracy: 1.0000 (2 of 2)"));
  EXPECT_THAT(Run({"-list", list, "-encoding", "gbk"}).out,
              Mentions("top-1 accuracy: 1.0000 (2 of 2)"));
}

TEST_F(ClassifyList, ConvertsAnyOtherPathFromItsEncoding) {
  scratch_.Write("set/°ü.png", Colour(6, 5, 4));
  scratch_.Write("set/包.png", Colour(1, 2, 3));
  const std::string list = scratch_.Write("set/val.txt", "in/blue.png 0\n\xB0\xFC.png 2\n");
  const Outcome western = Run({"-list", list});
  EXPECT_THAT(western.out, Mentions("top-1 accuracy: 0.5000 (1 of 2)"));
  EXPECT_THAT(western.err, Mentions("warning: " + list + ":2: ", "-encoding"));
  const Outcome chinese = Run({"-list", list, "-encoding", "gbk"});
  EXPECT_THAT(chinese.out, Mentions("top-1 accuracy: 1.0000 (2 of 2)"));
  EXPECT_THAT(chinese.err, testing::Not(Mentions("warning")));
}

TEST_F(ClassifyList, APathMayStartAtTheWorkingDirectory) {
  const std::filesystem::path before = std::filesystem::current_path();
  std::filesystem::current_path(scratch_.Path(""));
  scratch_.Write("in/blue.png", Colour(1, 2, 3));
  const Outcome outcome =
      Run({"-list", scratch_.Write("set/val.txt", "in/blue.png 0\nset/in/blue.png 0\n")});
  std::filesystem::current_path(before);
  EXPECT_THAT(outcome.out, Mentions("top-1 accuracy: 1.0000 (2 of 2)"));
  EXPECT_THAT(outcome.err, Mentions("val.txt:2: ", "working directory"));
}

TEST_F(ClassifyList, NamesTheLineThatIsWrong) {
  const auto third_line = [&](const std::string& line) {
    return Words{"-list", scratch_.Write("set/val.txt", "in/blue.png 0\n\n" + line)};
  };
  for (const char* line : {"a.png", "7", "a.png cat", "a.png 1.5", "a.png 99999999999"}) {
    ExpectRefusal(third_line(line), 1, Mentions("val.txt:3: expected a path and a class", line));
  }
  ExpectRefusal(third_line("a.png 3"), 1, Mentions("val.txt:3: ", "class 3", "0 to 2"));
  ExpectRefusal(third_line("a.png -1"), 1, Mentions("val.txt:3: ", "class -1"));
  ExpectRefusal({"-list", scratch_.Write("empty.txt", "\n")}, 1, Mentions("empty.txt"));
}

TEST_F(ClassifyList, CountsBadPicturesApart) {
  const std::string list = scratch_.Write("set/val.txt", "gone.png 0\nin/blue.png 1\n");
  const Outcome outcome = Run({"-list", list});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out, Mentions("(0 of 1)", "(1 of 1)", "1 that failed"));
  EXPECT_THAT(outcome.err, Mentions("set/gone.png: ", "1 of 2 pictures failed"));
  EXPECT_EQ(nlohmann::json::parse(Run({"-list", list, "-json"}).out), nlohmann::json::parse(R"({
      "scored": 1, "failed": 1,
      "top1": {"correct": 0, "accuracy": 0}, "top5": {"correct": 1, "accuracy": 1}})"));

  const Outcome none = Run({"-list", scratch_.Write("none.txt", "gone.png 0"), "-json"});
  EXPECT_TRUE(nlohmann::json::parse(none.out)["top1"]["accuracy"].is_null());
}

class ClassifyOutput : public ClassifyList {
 protected:
  void ExpectArray(const Shape& shape, const std::vector<float>& values) {
    Blob blob;
    ReadNpy(array_, blob);
    EXPECT_EQ(blob.shape(), shape);
    EXPECT_THAT(blob.cpu_span(), testing::ElementsAreArray(values));
  }

  std::string array_ = scratch_.Write("result/features.npy", "old");
  std::string index_ = scratch_.Path("result/features.names.txt");
};

TEST_F(ClassifyOutput, WritesARowAndANameForEachGoodPicture) {
  const std::string broken_name = scratch_.Write("two\nlines.png", Colour(0, 0, 0));
  const Outcome outcome =
      Run({red_, "gone.png", blue_, broken_name, red_, "-batch", "2", "-output", array_});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_EQ(outcome.out, "");
  EXPECT_THAT(outcome.err, Mentions("gone.png: ", "line break", "3 rows", index_));
  ExpectArray({3, 3}, {1, 2, 3, 6, 5, 4, 1, 2, 3});
  EXPECT_EQ(ReadFile(index_), red_ + '\n' + blue_ + '\n' + red_ + '\n');
  EXPECT_THAT(FilesIn("result"), ElementsAre("features.names.txt", "features.npy"));
}

TEST_F(ClassifyOutput, TakesAnyBlobAndAListAndNoLabels) {
  scratch_.Write("echo/labels.txt", "too few\n");
  const std::string list = scratch_.Write("set/val.txt", "in/blue.png 700\n");
  const Outcome outcome =
      Run({"-list", list, "-blob", "data", "-shape", "data=1,3,1,2", "-output", array_});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  ExpectArray({1, 3, 1, 2}, {6, 6, 5, 5, 4, 4});
}

TEST_F(ClassifyOutput, LeavesTheOldFileIfItFails) {
  ExpectRefusal({"gone.png", "-output", array_}, 1, Mentions("nothing was written"));
  ExpectRefusal({red_, "-blob", "fc7", "-output", array_}, 1, Mentions("fc7"));
  EXPECT_THAT(FilesIn("result"), ElementsAre("features.npy"));
  std::filesystem::create_directory(index_);
  ExpectRefusal({red_, "-output", array_}, 1, Mentions(index_, "cannot write"));
  EXPECT_EQ(ReadFile(array_), "old");
  ExpectRefusal({red_, "-output", scratch_.Path("no/a.npy")}, 1,
                Mentions("no/a.npy: cannot write"));
}

}  // namespace
}  // namespace infer::vision_test
