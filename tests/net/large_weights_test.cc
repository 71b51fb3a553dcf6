// Large weights go from the file straight to their arrays, and are then kept only packed.

#include <sys/stat.h>

#include <cstring>
#include <fstream>
#include <thread>

#include "src/format/lazy_file.hpp"
#include "src/net/engine.hpp"
#include "tests/support/files.hpp"
#include "tests/support/harness.hpp"

namespace infer::test {
namespace {

constexpr int kSide = 300;

std::string DenseNet(int rows = 1, bool transpose = false) {
  return Input("x", {rows, kSide}) +
         Op("InnerProduct", "x", "y",
            fmt::format("inner_product_param {{ num_output: {} bias_term: false transpose: {} }}",
                        kSide, transpose));
}

Blob& Weight(const Net& net) { return *net.layer_by_name("y")->blobs()[0]; }

Floats Answer(Net& net) {
  SeedInputs(net, 1);
  return Values(*net.Forward()[0]);
}

/// Whether the weights of "y" are in memory in Caffe's layout.
bool KeepsUnpacked(const Net& net) {
  const std::weak_ptr<const float> values =
      internal::EngineOf(net).weights.constant(Weight(net))->values();
  return !values.expired();
}

/// The same matrix, in each way that a caffemodel may hold it.
std::vector<std::string> Encodings(const Floats& matrix) {
  const std::string blob = BlobProto({kSide, kSide}, matrix);
  const std::string shape = BytesField(7, NumberField(1, kSide) + NumberField(1, kSide));
  const std::string raw = Raw(matrix);
  std::string unpacked = shape;
  for (const float value : matrix) unpacked += Varint(5 << 3 | 5) + Raw(Floats{value});
  return {
      StoredLayer("y", {blob}),
      StoredLayer("y", {unpacked}),
      StoredLayer("y",
                  {BytesField(5, raw.substr(0, 80000)) + shape + BytesField(5, raw.substr(80000))}),
      StoredLayer("y", {shape + BytesField(8, Raw<double>({matrix.begin(), matrix.end()}))}),
      StoredLayer("y", {blob + BytesField(6, raw)}),  // With gradients.
      BytesField(2, BytesField(6, blob) + BytesField(4, "y")),
      BytesField(2, BytesField(1, BytesField(50, blob) + BytesField(1, "y"))),
      StoredLayer("unused", {blob}) + StoredLayer("y", {blob}),
  };
}

TEST(LargeWeights, LoadFromAFileInEveryEncoding) {
  const TempDir dir;
  const Floats matrix = Ramp(kSide * kSide, 1);
  for (const std::string& file : Encodings(matrix)) {
    const Net net(dir.Write("model", DenseNet()), dir.Write("weights", file), {.threads = 3});
    EXPECT_EQ(Values(Weight(net)), matrix);
  }
}

TEST(LargeWeights, LoadFromAPipe) {
  const TempDir dir;
  const Floats matrix = Ramp(kSide * kSide, 1);
  const std::filesystem::path pipe = dir.path() / "pipe";
  ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
  const std::jthread writer([&] { std::ofstream(pipe) << Encodings(matrix)[0]; });
  const Net net(dir.Write("model", DenseNet()), pipe);
  EXPECT_EQ(Values(Weight(net)), matrix);
}

TEST(LargeWeights, ACutFileGivesTheErrorThatItsBytesGiveAndChangesNothing) {
  const TempDir dir;
  Net net = SeededNet(DenseNet());
  const Floats answer = Answer(net);
  for (const std::string& whole : Encodings(Ramp(kSide * kSide))) {
    const std::string cut = whole.substr(0, whole.size() - 5000);
    const std::filesystem::path file = dir.Write("weights", cut);
    std::string expected = ErrorOf([&] { net.CopyTrainedLayersFrom(Bytes(cut)); });
    ASSERT_TRUE(expected.starts_with("<caffemodel>")) << expected;
    expected.replace(0, std::strlen("<caffemodel>"), file.string());
    EXPECT_EQ(ErrorOf([&] { net.CopyTrainedLayersFrom(file); }), expected);
  }
  EXPECT_EQ(Answer(net), answer);
}

TEST(LargeWeights, AFileThatShrinksWhileItIsReadIsAnError) {
  const TempDir dir;
  const std::filesystem::path path = dir.Write("weights", std::string(20000, 'x'));
  format::LazyFile file(path);
  std::filesystem::resize_file(path, 10000);
  EXPECT_THAT(ErrorOf([&] { file.Fetch(file.bytes()); }), HasSubstr("became shorter"));
}

TEST(LargeWeights, ComeBackBitForBitFromTheirPackedForm) {
  const ScopedL2 cache(64 << 10);
  const std::string fused = Op("BatchNorm", "y", "y");
  for (const std::string& prototxt :
       {DenseNet(1), DenseNet(1, true), DenseNet(5), DenseNet(5, true) + fused,
        Input("x", {1, 140, 5, 5}) + Conv("x", "y", 202, 3, 0, "stride: 2 group: 2") + fused}) {
    SCOPED_TRACE(prototxt);
    const Floats original = Values(Weight(SeededNet(prototxt)));
    ForEachIsa([&] {
      Net net = SeededNet(prototxt);
      net.Forward();
      EXPECT_FALSE(KeepsUnpacked(net));
      EXPECT_EQ(Raw(Values(Weight(net))), Raw(original));
    });
  }
}

TEST(LargeWeights, KeepDenormalsAndTheSignOfZero) {
  Floats matrix = Ramp(kSide * kSide);
  matrix[1] = 1e-41F;
  matrix[2] = -0.0F;
  for (const int rows : {1, 5}) {
    const ScopedL2 cache(64 << 10);
    ForEachIsa([&] {
      Net net = NewNet(DenseNet(rows));
      net.CopyTrainedLayersFrom(Bytes(Encodings(matrix)[0]));
      net.Forward();
      EXPECT_EQ(Raw(Values(Weight(net))), Raw(matrix));
    });
  }
}

TEST(LargeWeights, ArePackedAnewForAnotherMethod) {
  const ScopedL2 cache(64 << 10);
  Net net = SeededNet(DenseNet(1));
  net.Forward();
  net.input_blobs()[0]->Reshape({5, kSide});
  Net fresh = SeededNet(DenseNet(5));
  EXPECT_EQ(Answer(net), Answer(fresh));
  EXPECT_FALSE(KeepsUnpacked(net));
}

TEST(LargeWeights, CanBeEditedAfterTheyWerePackedInOneCloneAlone) {
  Net net = SeededNet(DenseNet(2));
  const Floats before = Answer(net);
  Net clone = net.Clone();
  Net plain = SeededNet(DenseNet(2), kPlain);
  float* const edited = Weight(net).mutable_cpu_data();
  for (const float value : {50.0F, -70.0F}) {
    edited[7] = Weight(plain).mutable_cpu_data()[7] = value;
    EXPECT_THAT(Answer(net), Near(Answer(plain)));
    EXPECT_EQ(Answer(clone), before);
  }
  EXPECT_EQ(Values(Weight(clone)), Values(Weight(SeededNet(DenseNet(2)))));
}

TEST(LargeWeights, AreReadByOneCloneWhileOthersPackThem) {
  const Floats original = Values(Weight(SeededNet(DenseNet())));
  for (int round = 0; round < 20; ++round) {
    const Net net = SeededNet(DenseNet(), {.threads = 1});
    std::vector<std::jthread> threads;
    threads.reserve(4);
    for (int i = 0; i < 4; ++i) {
      threads.emplace_back([&, i] {
        Net clone = net.Clone();
        clone.input_blobs()[0]->Reshape({1 + i, kSide});
        if (i > 0) clone.Forward();
        EXPECT_EQ(Values(Weight(clone)), original);
      });
    }
  }
}

}  // namespace
}  // namespace infer::test
