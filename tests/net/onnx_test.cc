// The ONNX export's files. tests/python/test_onnx.py runs what it writes.

#include "src/net/onnx_export.hpp"
#include "tests/support/files.hpp"

namespace infer::test {
namespace {

using ::testing::Not;

TEST(Onnx, PutsLargeWeightsBesideAModelThatWouldBeTooLarge) {
  const TempDir dir;
  Net net = SeededNet(Input("x", {1, 8, 5, 5}) + Conv("x", "y", 8, 3));
  const std::string weights = Raw(Values(*net.layer_by_name("y")->blobs()[0]));
  EXPECT_THAT(ExportOnnx(net, dir.path() / "whole.onnx"), ElementsAre());
  EXPECT_THAT(dir.Read("whole.onnx"), HasSubstr(weights));
  EXPECT_FALSE(std::filesystem::exists(dir.path() / "whole.onnx.data"));

  Net clone = net.Clone();
  internal::ExportClone(clone, dir.path() / "m.onnx", {}, /*most_file_bytes=*/weights.size());
  EXPECT_EQ(dir.Read("m.onnx.data"), weights);
  EXPECT_THAT(dir.Read("m.onnx"),
              HasSubstr(BytesField(1, "location") + BytesField(2, "m.onnx.data")));
  EXPECT_THAT(dir.Read("m.onnx"), Not(HasSubstr(weights)));
}

TEST(Onnx, LeavesTheNetAndAnOldFileAloneIfItFails) {
  const TempDir dir;
  const std::filesystem::path file = dir.Write("m.onnx", "old");
  const std::string text = Input("x", {1, 2, 3, 3}) +
                           Op("InnerProduct", "x", "y", "inner_product_param { num_output: 1 }");
  const Net net = SeededNet(text);
  EXPECT_THAT(ErrorOf([&] { ExportOnnx(net, file, {.dynamic = true}); }),
              HasSubstr(R"(layer "y")"));
  EXPECT_THAT(net.input_blobs()[0]->shape(), ElementsAre(1, 2, 3, 3));
  EXPECT_THAT(ErrorOf([&] { ExportOnnx(NewNet(text), file); }), HasSubstr("needs weights"));
  EXPECT_THAT(ErrorOf([&] { ExportOnnx(NewNet(Input("x", {1}) + Op("ReLU", "x", "x")), file); }),
              HasSubstr("cannot have the name of the input"));
  EXPECT_EQ(dir.Read("m.onnx"), "old");
}

TEST(Onnx, WritesOrRefusesEveryKindOfLayer) {
  const TempDir dir;
  int written = 0;
  for (const auto& entry : std::filesystem::directory_iterator(Built("../share/test_nets"))) {
    try {
      Net net(entry.path());
      SeedMissingWeights(net);
      ExportOnnx(net, dir.path() / "m.onnx");
      ++written;
      ExportOnnx(net, dir.path() / "m.onnx", {.dynamic = true});
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), HasSubstr(entry.path().filename().string()));
    }
  }
  EXPECT_GT(written, 70);
}

}  // namespace
}  // namespace infer::test
