// Runs `infer calibrate`, and the other commands in int8.

#include "tests/support/files.hpp"

namespace infer::test {
namespace {

class Calibrate : public ::testing::Test {
 protected:
  Calibrate() {
    dir_.Write("m", Input("x", {10, 2, 1, 1}) + Conv("x", "a", 2, 1) + Op("ReLU", "a", "a") +
                        Conv("a", "y", 1, 1));
    WriteWeights(10);
    Blob samples(Shape{3, 2, 1, 1});
    Set(samples, {1, 2, 3, -2, 0, 1});
    WriteNpy(dir_.path() / "x.npy", samples);
  }

  void WriteWeights(float weight) const {
    dir_.Write("w", StoredLayer(
                        "a", {BlobProto({2, 2, 1, 1}, {1, weight, 3, 4}), BlobProto({2}, {0, 1})}) +
                        StoredLayer("y", {BlobProto({1, 2, 1, 1}, {1, 2}), BlobProto({1}, {0})}));
  }

  int Infer(const std::string& command, const std::string& flags) {
    return RunProgram("infer", command + " -model m -weights w " + flags, dir_);
  }

  std::string out() const { return dir_.Read("out"); }
  std::string err() const { return dir_.Read("err"); }

  ScopedEnv all_layers_{"INFER_INT8_LAYERS", "all"};
  TempDir dir_;
};

TEST_F(Calibrate, WritesAFileThatEachCommandTakes) {
  ASSERT_EQ(Infer("calibrate", "-input x=x.npy -output c"), 0) << err();
  EXPECT_THAT(out(), HasSubstr("2 of 2 layers in int8\nerror of \"y\": 0.0"));
  const std::string int8 = "-precision int8 -calibration c ";
  ASSERT_EQ(Infer("run", int8 + "-input x.npy -output y.npy"), 0) << err();
  Blob y;
  ReadNpy(dir_.path() / "y.npy", y);
  EXPECT_THAT(Values(y), Near({45, 4, 20}, 0.02F));
  ASSERT_EQ(Infer("time", int8 + "-iterations 1"), 0) << err();
  EXPECT_THAT(out(), HasSubstr(" in int8, "));
  EXPECT_EQ(Infer("inspect", int8), 0) << err();
  EXPECT_EQ(Infer("compare", "int8 -calibration c -input x.npy"), 0) << out() << err();
  EXPECT_THAT(err(), Not(HasSubstr("random")));
  Infer("compare", "int8 -calibration c");
  EXPECT_THAT(err(), HasSubstr("overstate its error"));

  WriteWeights(11);
  EXPECT_EQ(Infer("run", int8 + "-input x.npy -output y.npy"), 1);
  EXPECT_THAT(err(), HasSubstr(R"(c: it was made for other weights: "a" of m)"));
}

// As version 1 was first written. Its checksums must stay valid for this model and these weights.
constexpr std::string_view kVersion1 =
    R"(# The ranges of a network's blobs in 3 runs, for infer's int8.
# 2 of 2 layers in int8
# error of "y": 0.0033
calibration_version: 1
layer { name: "x" definition: "3c1b66ef1c660988"
  top { index: 0
    low: [0, -2]
    high: [3, 2]
    mean: [1.3333334, 0.33333334] } }
layer { name: "a" definition: "a87ccaf7cbe7dc7f" weights: "bb66a8395be02032" }
layer { name: "a/ReLU" definition: "a96f97e72f633165"
  top { index: 0
    low: [0, 2]
    high: [21, 12]
    mean: [10.333333, 6.3333335] } }
layer { name: "y" definition: "d9c554d912a12ab3" weights: "059bd18204c04620" }
layers: 4
)";

TEST_F(Calibrate, TakesAStoredFileOfVersion1) {
  dir_.Write("c", kVersion1);
  EXPECT_EQ(Infer("compare", "int8 -calibration c -input x.npy"), 0) << out() << err();
}

TEST_F(Calibrate, RefusesWrongUsageAndLosesNothing) {
  const std::string weights = dir_.Read("w");
  EXPECT_EQ(Infer("calibrate", "-input x.npy -output w"), 1);
  EXPECT_THAT(err(), HasSubstr("w is an input"));
  EXPECT_EQ(dir_.Read("w"), weights);
  EXPECT_EQ(Infer("calibrate", "-input x.npy -shape x=2,2,1,1 -output c"), 1);
  EXPECT_THAT(err(), HasSubstr("3x2x1x1, which is no whole number of runs of 2x2x1x1"));
  EXPECT_EQ(Infer("calibrate", "-input x.npy -output c -max-error -1"), 2);
  EXPECT_EQ(Infer("calibrate", "-input x.npy -output c -max-error nan"), 1);
  EXPECT_FALSE(std::filesystem::exists(dir_.path() / "c"));
  EXPECT_EQ(Infer("time", "-precision int8"), 1);
  EXPECT_THAT(err(), HasSubstr("int8 needs -calibration"));
  EXPECT_EQ(Infer("time", "-precision int8 -calibration m"), 1);
  EXPECT_THAT(err(), HasSubstr("m: this is no calibration file"));
  EXPECT_EQ(Infer("compare", "-calibration m"), 1);
  EXPECT_THAT(err(), HasSubstr("only for the side int8"));
}

}  // namespace
}  // namespace infer::test
