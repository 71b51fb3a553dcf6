// Runs the `infer` program.

#include <nlohmann/json.hpp>

#include "tests/support/files.hpp"

namespace infer::test {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;

class Tool : public ::testing::Test {
 protected:
  Tool() {
    dir_.Write("m", Input("x", {1, 2, 1, 1}) + Conv("x", "a", 1, 1) + Op("ReLU", "a", "y"));
    dir_.Write("w", StoredLayer("a", {BlobProto({1, 2, 1, 1}, {1, 10}), BlobProto({1}, {0})}));
    Blob x({2, 2, 1, 1});
    Set(x, {1, 2, 1, -2});
    WriteNpy(dir_.path() / "x.npy", x);
  }

  int Infer(std::string_view arguments) { return RunProgram("infer", arguments, dir_); }

  std::string out() const { return dir_.Read("out"); }
  std::string err() const { return dir_.Read("err"); }

  Floats Written(std::string_view name) const {
    Blob blob;
    ReadNpy(dir_.path() / name, blob);
    return Values(blob);
  }

  TempDir dir_;
};

TEST_F(Tool, RunTakesTheFilesShapeAndWritesAnyBlob) {
  ASSERT_EQ(
      Infer("run -model m --weights=w -threads=1 -input x=x.npy -output y=y.npy --output a=a.npy"),
      0)
      << err();
  EXPECT_THAT(Written("y.npy"), ElementsAre(21, 0));
  EXPECT_THAT(Written("a.npy"), ElementsAre(21, -19));
  EXPECT_EQ(out() + err(), "");
}

TEST_F(Tool, OffersAnUntilThatWorks) {
  dir_.Write("m", dir_.Read("m") + Op("Unheard", "y", "z") + Op("TanH", "a", "t"));
  ASSERT_EQ(Infer("inspect -model m"), 1);
  EXPECT_THAT(
      err(), ContainsRegex("^infer: m: unknown layer type .*\ninfer: 4 of the 5 .* -until y,t\n$"));
  ASSERT_EQ(Infer("run -model m -weights w -until y,t -input x=x.npy -output y=y.npy"), 0) << err();
  EXPECT_THAT(Written("y.npy"), ElementsAre(21, 0));
}

TEST_F(Tool, WarnsOfAForkUnlessItIsNamed) {
  dir_.Write(
      "m", Input("x", {1, 1, 2, 2}) + Op("Pooling", "x", "y", "pooling_param { kernel_size: 2 }"));
  ASSERT_EQ(Infer("inspect -model m"), 0);
  EXPECT_THAT(err(), AllOf(HasSubstr("infer: warning: m:2:"), HasSubstr("-fork darknet2caffe")));
  ASSERT_EQ(Infer("inspect -model m -fork darknet2caffe"), 0);
  EXPECT_EQ(err(), "");
  EXPECT_THAT(out(), HasSubstr("y 1x1x2x2"));
}

TEST_F(Tool, RunWritesWhatAnInPlaceLayerMadeOfAnInput) {
  dir_.Write("m", Input("x", {1}) + Op("ReLU", "x", "x"));
  ASSERT_EQ(Infer("run -model m -input x=x.npy -output x=y.npy"), 0) << err();
  EXPECT_THAT(Written("y.npy"), ElementsAre(1, 2, 1, 0));
}

TEST_F(Tool, TakesCaffesLevelStageAndPhase) {
  dir_.Write("m", Input("x", {1}) +
                      Op("ReLU", "x", "y", "include { min_level: 2 stage: 'a' stage: 'b' }"));
  const std::string run = "run -model m -input x=x.npy -output y=y.npy ";
  EXPECT_EQ(Infer(run + "-level 2 -stage a,b -phase TEST"), 0) << err();
  EXPECT_EQ(Infer(run + "-level 2 -stage a"), 1);
  EXPECT_EQ(Infer(run + "-phase TRAIN"), 2);
  EXPECT_THAT(err(), HasSubstr("does not train"));
}

TEST_F(Tool, RunSaysWhenAnInputIsLeftAtZero) {
  EXPECT_EQ(Infer("run -model m -weights w -output y=y.npy"), 0);
  EXPECT_THAT(err(), HasSubstr(R"(no -input for "x")"));
}

TEST_F(Tool, ARefusedInputGivesStatus1AndTheCause) {
  for (const auto& [arguments, cause] :
       {std::pair{"run -model m -input x=x.npy -output y=y.npy", "needs weights"},
        {"run -model w -weights m -output y=y.npy", "swapped"},
        {"run -model m -weights w -input a=x.npy -output y=y.npy", R"(inputs are: "x")"},
        {"run -model m -weights w -output nothing=y.npy",
         R"(no blob "nothing"; its outputs are ")"},
        {"run -model m -weights w -output y=no/y.npy", "no/y.npy: cannot write"},
        {"time -model m -gpu 99", "GPU 99 was requested"},
        {"time -model m -weights w -shape x=1,3,1,1", "the prototxt needs 1x3x1x1"},
        {"inspect -model m >/dev/full", "cannot write"}}) {
    EXPECT_EQ(Infer(arguments), 1) << arguments;
    EXPECT_THAT(err(), HasSubstr(cause));
  }
}

TEST_F(Tool, WrongUsageGivesStatus2) {
  for (const char* arguments :
       {"", "train", "run", "run -model m -output y", "time -shape x=1,,2", "time -iterations 0",
        "time -frobnicate", "time -gpu first", "time -weights w", "time -precision fp16",
        "time -gpu 0 -precision int8"}) {
    EXPECT_EQ(Infer(arguments), 2) << arguments;
    EXPECT_THAT(err(), HasSubstr("-help"));
  }
  EXPECT_EQ(Infer("time -help"), 0);
  EXPECT_THAT(out(), HasSubstr("  -iterations K"));
}

TEST_F(Tool, TimeReportsInJson) {
  const ScopedEnv cap("INFER_ISA", "scalar");
  ASSERT_EQ(Infer("time -model m -shape x=4,2,8,8 -iterations 7 -json"), 0) << err();
  EXPECT_THAT(err(), HasSubstr("seeded"));
  const auto report = nlohmann::json::parse(out());
  EXPECT_EQ(report["isa"], "scalar");
  EXPECT_EQ(report["iterations"], 7);
  EXPECT_EQ(report["inputs"]["x"], (Shape{4, 2, 8, 8}));
  EXPECT_GT(report["min_ms"], 0);
  EXPECT_GE(report["median_ms"], report["min_ms"]);
  EXPECT_EQ(report["steps"][1]["layers"], (std::vector<std::string>{"a", "y"}));
}

TEST_F(Tool, TimeSaysWhichSizeItAssumesForADataLayer) {
  dir_.Write("m", Op("Data", "", "x label") + Op("ReLU", "x", "y"));
  ASSERT_EQ(Infer("time -model m -iterations 1"), 0) << err();
  EXPECT_THAT(err(), HasSubstr("assuming 1x3x224x224"));
  EXPECT_EQ(Infer("inspect -model m"), 1);
  EXPECT_EQ(Infer("inspect -model m -shape x=1,1,2,2"), 0);
}

TEST_F(Tool, TimeHasABuiltInResNet50) {
  ASSERT_EQ(Infer("time -iterations 1"), 0) << err();
  EXPECT_THAT(out(), AllOf(HasSubstr("GFLOP/s"), HasSubstr("res5c_branch2c"),
                           HasSubstr("ResNet-50 on the CPU")));
}

TEST_F(Tool, InspectShowsCountsAndFusionWithoutWeights) {
  ASSERT_EQ(Infer("inspect -model m -shape x=1,2,5,5"), 0) << err();
  EXPECT_THAT(out(), AllOf(ContainsRegex("a +Convolution +1x1x5x5 +3 +100"),
                           ContainsRegex("1x1 +a \\+ y"), HasSubstr("Parameters: 3 ")));
}

TEST_F(Tool, InspectDrawsTheGraphAndKeepsNamesText) {
  dir_.Write("m", Input("x", {1, 2}) + Op("TanH", "x", "a\"\\033") + Op("ReLU", "x", "b"));
  ASSERT_EQ(Infer("inspect -model m -dot"), 0) << err();
  EXPECT_THAT(out(), AllOf(HasSubstr(R"(label="a\"\\x1b\nTanH")"),
                           HasSubstr(R"(n0 -> n3 [label=" 1x2"])")));
}

TEST_F(Tool, AFullDiskOrAClosedPipeIsAnError) {
  const ClosedPipe pipe;
  for (const char* command :
       {"-help", "-version", "inspect -model m", "inspect -model m -dot", "time -model m -json",
        "device_query", "run -model m -weights w -output y=/dev/stdout"}) {
    EXPECT_EQ(Infer(fmt::format("{} >/dev/full", command)), 1) << command;
    EXPECT_THAT(err(), HasSubstr("No space left on device")) << command;
    EXPECT_EQ(Infer(fmt::format("{} >&{}", command, pipe.descriptor())), 1) << command;
    EXPECT_THAT(err(), HasSubstr("Broken pipe")) << command;
  }
}

TEST_F(Tool, NamesStayText) {
  // An escape, a line feed, a C1 control, a byte that is no UTF-8, a change of direction, and é.
  const std::string name = R"(a\033\n\302\233\377\342\200\256\303\251)";
  const std::string shown = R"(a\x1b\x0a\xc2\x9b\xff\xe2\x80\xaeé)";
  dir_.Write("m", Input(name, {1}) + Op("ReLU", name, "y"));
  dir_.Write("bad", Op(name, "", "y"));
  for (const char* command : {"inspect -model m", "time -model m", "run -model m -output y=y.npy",
                              "inspect -model bad"}) {
    Infer(command);
    EXPECT_THAT(out() + err(), AllOf(HasSubstr(shown), ::testing::Not(HasSubstr("\033"))))
        << command;
  }
  Infer("inspect -model m -dot");
  EXPECT_THAT(out(), HasSubstr(R"(label="a\\x1b\\x0a\\xc2\\x9b\\xff\\xe2\\x80\\xaeé\nInput")"));
  Infer("time -model m -json");
  EXPECT_TRUE(nlohmann::json::parse(out())["inputs"].begin().key().starts_with("a\033\n"));
}

TEST_F(Tool, AnEmptyValueDoesNotPassForNoFlag) {
  EXPECT_EQ(Infer("inspect -model ''"), 2);
  EXPECT_EQ(Infer("time -model m -weights ''"), 2);
}

TEST_F(Tool, HelpIsWrappedAndHasHeadings) {
  EXPECT_EQ(Infer("compare -help"), 0);
  EXPECT_THAT(out(), ContainsRegex("\n  -model FILE +The .* \\(required\\)\n"));
  EXPECT_THAT(out(), HasSubstr("\n\nBuilding the network:\n  -shape "));
  EXPECT_THAT(out(), Not(ContainsRegex("[^\n]{101}|\n\n\n|--")));
}

TEST_F(Tool, EachCommandsHelpHasAnExample) {
  for (const std::string command : {"", "run", "time", "inspect", "device_query"}) {
    EXPECT_EQ(Infer(command + " --help"), 0);
    EXPECT_THAT(out(), ContainsRegex("Examples?:\n *infer " + command));
  }
  EXPECT_EQ(Infer("--version"), 0);
  EXPECT_EQ(out(), fmt::format("infer {}\n", kVersion));
}

}  // namespace
}  // namespace infer::test
