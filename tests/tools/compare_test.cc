// Runs `infer compare`, `infer export`, and `infer run` with folders.

#include <nlohmann/json.hpp>

#include "tests/support/files.hpp"

namespace infer::test {
namespace {

using ::testing::AllOf;

class Compare : public ::testing::Test {
 protected:
  Compare() {
    dir_.Write("m", Input("x", {1, 2, 1, 1}) + Conv("x", "a/1", 1, 1) + Op("ReLU", "a/1", "a/1") +
                        Op("TanH", "a/1", "y"));
    dir_.Write("w", StoredLayer("a/1", {BlobProto({1, 2, 1, 1}, {1, 10}), BlobProto({1}, {0})}));
    Save("x.npy", {2, 2, 1, 1}, {1, 2, 1, -2});
  }

  void Save(std::string_view name, const Shape& shape, const Floats& values) const {
    Blob blob(shape);
    Set(blob, values);
    std::filesystem::create_directories((dir_.path() / name).parent_path());
    WriteNpy(dir_.path() / name, blob);
  }

  int Infer(const std::string& command, const std::string& flags) {
    return RunProgram("infer", command + " -model m -weights w " + flags, dir_);
  }

  std::string out() const { return dir_.Read("out"); }
  std::string err() const { return dir_.Read("err"); }

  TempDir dir_;
};

TEST_F(Compare, HoldsThePlanAgainstThePlainLayersByDefault) {
  ASSERT_EQ(Infer("compare", "-json"), 0) << err();
  const auto report = nlohmann::json::parse(out());
  EXPECT_EQ(report["sides"], nlohmann::json::array({"plain", "plan"}));
  EXPECT_EQ(report["blobs"].size(), 3);
  EXPECT_TRUE(report["first_difference"].is_null());
}

TEST_F(Compare, ReadsTheFolderThatRunWrites) {
  ASSERT_EQ(Infer("run", "-input x.npy -output dump/"), 0) << err();
  EXPECT_TRUE(std::filesystem::exists(dir_.path() / "dump/a%2F1.npy"));
  EXPECT_EQ(Infer("compare", "dump plan"), 0) << err();
  EXPECT_THAT(out(), AllOf(HasSubstr("2x1x1x1"), HasSubstr("All 3 blobs agree")));
}

TEST_F(Compare, NamesTheFirstLayerThatDiffers) {
  Save("other/x.npy", {2, 2, 1, 1}, {1, 2, 1, -2});
  Save("other/a_1.npy", {2}, {20, 0});
  EXPECT_EQ(Infer("compare", "other plain"), 1) << err();
  EXPECT_THAT(
      out(),
      HasSubstr(R"(is blob "a/1", from layers "a/1", "a/1/ReLU": it has 21 at index 0, not 20.)"));
  EXPECT_THAT(err(), HasSubstr("not compared"));
  EXPECT_EQ(Infer("compare", "other plain -tolerance 0.06"), 0);

  Save("other/y.npy", {3}, {1, 0, 0});
  EXPECT_EQ(Infer("compare", "other plain -tolerance 0.06 -json"), 1);
  const auto first = nlohmann::json::parse(out())["first_difference"];
  EXPECT_EQ(first["blob"], "y");
  EXPECT_TRUE(first["difference"].is_null());
}

TEST_F(Compare, RefusesWhatItCannotCompare) {
  Save("inputs/x.npy", {1, 2, 1, 1}, {1, 2});
  Save("outputs/y.npy", {1}, {1});
  EXPECT_EQ(Infer("compare", "inputs"), 1);
  EXPECT_THAT(err(), HasSubstr("nothing to compare"));
  EXPECT_EQ(Infer("compare", "outputs"), 1);
  EXPECT_THAT(err(), HasSubstr(R"(no file for the input "x")"));
  EXPECT_EQ(Infer("compare", "plan gpu:99:fp16"), 1);
  EXPECT_THAT(err(), HasSubstr("GPU 99"));
  for (const char* sides : {"plan int4", "gpu:-1", "gpux", "plan plan plan"})
    EXPECT_EQ(Infer("compare", sides), 2) << sides;
}

using ToolFiles = Compare;

TEST_F(ToolFiles, NeedNoBlobForTheOnlyInputOrOutput) {
  ASSERT_EQ(Infer("run", "-input x.npy -output y.npy"), 0) << err();
  Blob y;
  ReadNpy(dir_.path() / "y.npy", y);
  EXPECT_THAT(Values(y), Near({1, 0}));
  EXPECT_EQ(Infer("run", "-input x.npy -output y.npy -until y,a/1"), 1);
  EXPECT_THAT(err(), HasSubstr("write -output BLOB=FILE"));
}

TEST_F(ToolFiles, AreNeverNamedAsPicturesAndNeverReplaceTheModel) {
  EXPECT_EQ(Infer("run", "-input x.npy -output y=y.PNG"), 2);
  EXPECT_THAT(err(), HasSubstr("is named as a picture"));
  EXPECT_EQ(Infer("export", "-output ./w"), 1);
  EXPECT_THAT(err(), HasSubstr("is an input"));
  EXPECT_EQ(Infer("export", "-output m.onnx -dynamic"), 0) << err();
  EXPECT_THAT(dir_.Read("m.onnx"), AllOf(HasSubstr("Conv"), HasSubstr("height")));
}

}  // namespace
}  // namespace infer::test
