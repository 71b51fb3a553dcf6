// Calibration, and Nets that run in int8.

#include <cmath>
#include <limits>

#include "tests/support/files.hpp"
#include "tests/support/random_graph.hpp"

namespace infer::test {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::IsEmpty;
using ::testing::IsSupersetOf;
using ::testing::Not;
using ::testing::StartsWith;

constexpr double kAnyError = 1e30;

class Int8 : public ::testing::Test {
 protected:
  /// On the inputs of the seeds 1 to 4, among which are those of SeededNet.
  CalibrationReport Calibrate(const Net& net, double max_error = kAnyError) const {
    Calibrator calibrator(net);
    for (const unsigned seed : {1, 3, 4, 2}) {
      SeedInputs(net, seed);
      calibrator.Add(net);
    }
    return calibrator.Save(file_, max_error);
  }

  NetOptions Options(int threads = 1) const {
    return {.threads = threads, .precision = Precision::kInt8, .calibration = file_};
  }

  Net InInt8(const std::string& prototxt, int threads = 1) const {
    return SeededNet(prototxt, Options(threads));
  }

  /// Holds int8 against the plain layers, and against itself on other threads. Returns the methods,
  /// without the name of the dot product.
  std::set<std::string> Check(const std::string& prototxt, float tolerance) const {
    SCOPED_TRACE(prototxt);
    Net plain = SeededNet(prototxt, kPlain);
    Calibrate(plain);
    plain.Forward();
    std::set<std::string> methods;
    ForEachIsa([&] {
      Net net = InInt8(prototxt);
      Net parallel = InInt8(prototxt, 3);
      for (const std::string& method : Methods(net))
        methods.insert(method.substr(0, method.find(" (")));
      net.Forward();
      for (const std::string& name : plain.blob_names())
        EXPECT_THAT(Values(net, name), Near(Values(plain, name), tolerance)) << name;

      // Now all of the first Net's blobs are pinned, and none of the second's.
      net.Forward();
      parallel.Forward();
      for (const std::string& name : plain.output_names())
        EXPECT_THAT(Values(parallel, name), Near(Values(net, name), 0)) << name;
    });
    return methods;
  }

  std::set<std::string> CheckRandom(int count, float tolerance,
                                    const std::function<std::string(Dice&)>& write) const {
    std::set<std::string> methods;
    for (int seed = 0; seed < count && !HasFailure(); ++seed) {
      Dice dice(seed);
      methods.merge(Check(write(dice), tolerance));
    }
    return methods;
  }

  ScopedEnv all_layers_{"INFER_INT8_LAYERS", "all"};  // Whether or not they gain on this machine.
  TempDir dir_;
  std::filesystem::path file_ = dir_.path() / "ranges";
  std::string two_layers_ = Input("x", {1, 16, 6, 6}) + Conv("x", "a", 16, 1) +
                            Op("ReLU", "a", "a") + Conv("a", "y", 16, 1);
};

std::string AnyActivation(Dice& dice, const char* blob) {
  const int kind = dice.Between(0, 4);
  if (kind == 3) return Op("Clip", blob, blob, "clip_param { min: 0 max: 1.5 }");
  return kind == 0 ? "" : Op(kind == 1 ? "PReLU" : "ReLU", blob, blob);
}

TEST_F(Int8, ConvolutionsOfAnyShapeStayNearFp32) {
  const auto write = [](Dice& dice) {
    const int groups = dice.Pick({1, 1, 1, 2});
    const int kernel = dice.Pick({1, 1, 2, 3, 5});
    const int dilation = dice.Pick({1, 1, 2});
    const Shape input = {dice.Between(1, 2), groups == 1 ? dice.Channels() : 8 * dice.Between(4, 9),
                         kernel * dilation + dice.Between(2, 7),
                         kernel * dilation + dice.Between(2, 12)};
    const Shape sizes = {groups == 1 ? dice.Channels() + 3 : 8 * dice.Between(1, 12),
                         dice.Between(1, 2), dice.Between(0, kernel)};
    const std::string fields =
        fmt::format("group: {} dilation: {} stride: {}", groups, dilation, sizes[1]);
    std::string text = Input("x", input) + Conv("x", "a", sizes[0], kernel, sizes[2], fields);
    if (dice.Flip()) text += Op("BatchNorm", "a", "a");
    text += AnyActivation(dice, "a");
    text += Conv("a", "b", sizes[0], 1) + Op("Eltwise", "b a", "y");
    text += AnyActivation(dice, "y");
    return dice.Flip() ? text : text + Conv("y", "z", 20, 1);
  };
  EXPECT_THAT(CheckRandom(40, 0.05F, write), IsSupersetOf({"quantize", "int8 1x1", "int8 direct"}));
}

TEST_F(Int8, DepthwiseConvolutionsOfAnyShapeStayNearFp32) {
  const auto write = [](Dice& dice) {
    const int kernel = dice.Pick({1, 2, 3, 3, 5, 7});
    const Shape sizes = {dice.Channels() + 3, dice.Pick({1, 1, 2}), dice.Between(1, 3),
                         dice.Between(0, kernel)};
    const Shape input = {dice.Between(1, 2), 8, kernel * sizes[1] + dice.Between(2, 6),
                         kernel * sizes[1] + dice.Between(2, 40)};
    std::string text = Input("x", input) + Conv("x", "a", sizes[0], 1);
    text += Conv("a", "b", sizes[0], kernel, sizes[3],
                 fmt::format("group: {} dilation: {} stride: {}", sizes[0], sizes[1], sizes[2]));
    return text + AnyActivation(dice, "b") + Conv("b", "y", 20, 1);
  };
  EXPECT_THAT(CheckRandom(30, 0.05F, write), Contains("int8 depthwise"));
}

TEST_F(Int8, RandomGraphsStayNearFp32) {
  EXPECT_THAT(CheckRandom(25, 0.2F, RandomGraph), Contains("quantize"));
}

TEST_F(Int8, ValuesStayInEightBitsThroughPoolingAndConcat) {
  const std::string prototxt =
      Input("x", {2, 3, 17, 17}) + Conv("x", "a", 16, 3) + Op("ReLU", "a", "a") +
      Op("Pooling", "a", "p", "pooling_param { pool: MAX kernel_size: 3 stride: 2 }") +
      Conv("p", "b", 8, 1) + Conv("p", "c", 12, 3, 1) + Op("Concat", "b c", "d") +
      Conv("d", "y", 9, 1);
  Check(prototxt, 0.05F);
  const std::vector<std::string> methods = Methods(InInt8(prototxt));
  EXPECT_EQ(std::ranges::count(methods, "quantize"), 1);
  EXPECT_THAT(methods, Not(Contains("dequantize")));
}

TEST_F(Int8, InnerProductsAndPipedMapsStayNearFp32) {
  const ScopedL2 small(32 << 10);
  for (const bool transpose : {false, true}) {
    const std::string dense =
        fmt::format("inner_product_param {{ num_output: 33 transpose: {} }}", transpose);
    EXPECT_THAT(Check(Input("x", {3, 50}) + Op("InnerProduct", "x", "a", dense) +
                          Op("InnerProduct", "a", "y", dense),
                      0.05F),
                Contains("int8 1x1"));
  }
  EXPECT_THAT(Check(Input("x", {2, 3, 60, 50}) + Conv("x", "a", 32, 3, 1) + Op("ReLU", "a", "a") +
                        Conv("a", "b", 32, 3, 1, "group: 32") + Conv("b", "y", 8, 1),
                    0.05F),
              Contains(HasSubstr("piped")));
}

TEST_F(Int8, AValueBeyondTheRangeIsClampedAndDoesNotWrapAround) {
  const std::string prototxt =
      Input("x", {1, 1, 1, 2}) + Conv("x", "y", 1, 1, 0, "bias_term: false");
  Net source = SeededNet(prototxt);
  const float weight = source.layers().back()->blobs()[0]->cpu_data()[0];
  Set(*source.input_blobs()[0], {-1, 2});
  Calibrator calibrator(source);
  calibrator.Add(source);
  calibrator.Save(file_);
  Net net = InInt8(prototxt);
  Set(*net.input_blobs()[0], {-1e9F, 2.1F});
  EXPECT_THAT(Values(*net.Forward()[0]), Near({-weight, 2 * weight}, 0.01F));
}

TEST_F(Int8, TheReportedErrorIsTheOneThatANetHas) {
  Net source = SeededNet(two_layers_);
  Calibrator calibrator(source);
  calibrator.Add(source);
  const CalibrationReport report = calibrator.Save(file_);
  const Floats exact = Values(*source.Forward()[0]);
  const Floats found = Values(*InInt8(two_layers_).Forward()[0]);
  double difference = 0;
  double magnitude = 0;
  for (std::size_t i = 0; i < exact.size(); ++i) {
    difference += std::pow(found[i] - exact[i], 2);
    magnitude += std::pow(exact[i], 2);
  }
  EXPECT_GT(difference, 0);
  EXPECT_NEAR(report.errors.at("y"), std::sqrt(difference / magnitude), 1e-6);
  EXPECT_THAT(report.int8_layers, ElementsAre("a", "y"));
}

TEST_F(Int8, KeepsTheLayerThatHarmsMostInFp32) {
  // "b" takes the difference of large and nearly equal numbers, which 8 bits cannot show.
  const std::string prototxt = Input("x", {1, 16, 6, 6}) + Conv("x", "a", 16, 1) +
                               Op("Power", "a", "far", "power_param { shift: 500 }") +
                               Conv("far", "b", 16, 1) + Op("MVN", "b", "c") +
                               Conv("c", "y", 16, 1);
  const Net source = SeededNet(prototxt);
  EXPECT_GT(Calibrate(source).errors.at("y"), 0.3);
  const CalibrationReport report = Calibrate(source, 0.05);
  EXPECT_THAT(report.fp32_layers, ElementsAre("b"));
  EXPECT_THAT(report.int8_layers, ElementsAre("a", "y"));
  EXPECT_LE(report.errors.at("y"), 0.05);
  EXPECT_THAT(report.Describe(), StartsWith(R"(2 of 3 layers in int8; kept in fp32: "b")"));
  EXPECT_THAT(Calibrate(source, 0).int8_layers, IsEmpty());
}

TEST_F(Int8, RefusesTheCalibrationOfAnotherModelOrOfOtherWeights) {
  Calibrate(SeededNet(two_layers_));
  const auto error_of = [&](const std::string& prototxt) {
    return ErrorOf([&] { SeededNet(prototxt, Options()).Forward(); });
  };
  const std::string first = Input("x", {1, 16, 6, 6}) + Conv("x", "a", 16, 1);
  EXPECT_THAT(error_of(first + Conv("a", "y", 16, 1)),
              AllOf(StartsWith(file_.string()), HasSubstr(R"(another model: "y")")));
  EXPECT_THAT(error_of(two_layers_ + Conv("y", "z", 4, 1)), HasSubstr(R"(another model: "z")"));

  Net net = SeededNet(two_layers_, Options());
  net.Forward();
  float& weight = net.layers().back()->blobs()[0]->mutable_cpu_data()[5];
  weight = -weight;
  EXPECT_THAT(ErrorOf([&] { net.Forward(); }), HasSubstr(R"(other weights: "y")"));
  weight = -weight;
  EXPECT_NO_THROW(net.Forward());
}

TEST_F(Int8, ServesOtherSizesAndClonesAfterTheFileIsGone) {
  Net source = SeededNet(two_layers_);
  Calibrate(source);
  Net net = InInt8(two_layers_);
  std::filesystem::remove(file_);
  Net clone = net.Clone();
  for (Net* each : {&source, &clone}) {
    each->input_blobs()[0]->Reshape(2, 16, 3, 5);
    SeedInputs(*each, 2);
    each->Forward();
  }
  EXPECT_THAT(Values(clone, "y"), Near(Values(source, "y"), 0.05F));
}

TEST_F(Int8, ALayerStaysInFp32WhereThatIsFaster) {
  const std::string prototxt = Input("x", {1, 64, 32, 32}) + Conv("x", "y", 64, 3, 1);
  Calibrate(SeededNet(prototxt));
  const ScopedEnv only_faster("INFER_INT8_LAYERS", "faster");
  const ScopedEnv without_vnni("INFER_DOT_PRODUCT", "emulated");
  EXPECT_THAT(Methods(InInt8(prototxt)), ElementsAre(StartsWith("winograd")));
}

TEST_F(Int8, SaysWhatItNeeds) {
  Calibrate(SeededNet(two_layers_));
  const auto error_of = [&](const NetOptions& options) {
    return ErrorOf([&] { SeededNet(two_layers_, options).Forward(); });
  };
  EXPECT_THAT(error_of({.precision = Precision::kInt8}), HasSubstr("int8 needs -calibration"));
  EXPECT_THAT(error_of({.calibration = file_}), HasSubstr("only for int8"));
  NetOptions options = Options();
  options.reference = true;
  EXPECT_THAT(error_of(options), HasSubstr("reference layers are only fp32"));
  options = Options();
  options.device = Device::Gpu(0);
  EXPECT_THAT(error_of(options), HasSubstr("int8 runs only on the CPU"));
}

TEST_F(Int8, ASampleThatIsNotFiniteIsRefusedAndLeavesNoTrace) {
  const Net net = SeededNet(two_layers_);
  Calibrator calibrator(net);
  EXPECT_THAT(ErrorOf([&] { calibrator.Save(file_); }), HasSubstr("no samples"));
  calibrator.Add(net);
  calibrator.Save(file_);
  const std::string before = dir_.Read("ranges");
  net.input_blobs()[0]->mutable_cpu_data()[7] = std::numeric_limits<float>::infinity();
  EXPECT_THAT(ErrorOf([&] { calibrator.Add(net); }),
              HasSubstr(R"(run 2, the blob "x" has a value that is not finite)"));
  calibrator.Save(file_);
  EXPECT_EQ(dir_.Read("ranges"), before);
}

}  // namespace
}  // namespace infer::test
