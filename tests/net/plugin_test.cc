#include <algorithm>
#include <cstdlib>
#include <iterator>
#include <stdexcept>

#include "tests/support/files.hpp"

namespace infer::test {
namespace {

/// y = x * weight + the number of Forwards so far. Refuses a negative x.
class Counting final : public Layer {
 public:
  explicit Counting(const Params& layer)
      : count_(layer.block("counting_param").get("from", 0.0F)) {}

  void SetUp(Bottoms /*bottom*/) override { AddWeight({1}); }
  void Reshape(Bottoms bottom, Tops top) override { top[0]->ReshapeLike(*bottom[0]); }

  void Forward_cpu(Bottoms bottom, Tops top) override {
    EXPECT_NE(bottom[0], top[0]);
    const float x = bottom[0]->cpu_data()[0];
    if (x < 0) throw std::domain_error("x is negative");
    top[0]->mutable_cpu_data()[0] = x * weight(0).cpu_data()[0] + count_++;
  }

 private:
  float count_;
};

/// Keeps the positive values, so that its top's shape depends on the data.
class Positives final : public Layer {
 public:
  explicit Positives(const Params& /*layer*/) {}

  void Reshape(Bottoms /*bottom*/, Tops top) override { top[0]->Reshape({1, 1}); }

  void Forward_cpu(Bottoms bottom, Tops top) override {
    Floats kept;
    std::ranges::copy_if(bottom[0]->cpu_span(), std::back_inserter(kept),
                         [](float x) { return x > 0; });
    top[0]->Reshape({static_cast<int>(kept.size()), 1});
    Set(*top[0], kept);
  }
};

class Plugin : public ::testing::Test {
 protected:
  static void SetUpTestSuite() {
    if (std::ranges::count(LayerTypes(), "Counting") > 0) return;
    RegisterLayer<Counting>("Counting");
    RegisterLayer<Positives>("Positives");
  }

  static std::string Double(std::string_view bottom, std::string_view top) {
    return Op("Power", bottom, top, "power_param { scale: 2 }");
  }
};

/// Reports its weight as it is destroyed.
class Parting final : public Layer {
 public:
  explicit Parting(float& last) : last_(last) {}
  ~Parting() override { last_ = blobs()[0]->cpu_data()[0]; }

  void SetUp(Bottoms /*bottom*/) override { AddWeight({1}); }
  void Reshape(Bottoms bottom, Tops top) override { top[0]->ReshapeLike(*bottom[0]); }
  void Forward_cpu(Bottoms /*bottom*/, Tops /*top*/) override {}

 private:
  float& last_;
};

TEST(PluginType, ReplacesOnlyANewerBuiltInTypeUnasked) {
  EXPECT_THAT(ErrorOf([] { RegisterLayer<Counting>("ReLU"); }), HasSubstr("registered already"));
  // In a process of its own, since nothing gives the built-in type back.
  EXPECT_EXIT(
      {
        RegisterLayer<Counting>("Mish");
        const bool replaced =
            NewNet(Input("x", {1}) + Op("Mish", "x", "y")).layers()[1]->blobs().size() == 1;
        const bool taken =
            ErrorOf([] { RegisterLayer<Counting>("Mish"); }).find("already") != std::string::npos;
        std::_Exit(replaced && taken ? 0 : 1);
      },
      ::testing::ExitedWithCode(0), "");
}

TEST(PluginDestructor, CanReadItsWeights) {
  static float last = 0;
  RegisterLayer(
      "Parting", [](const Params&) { return std::make_unique<Parting>(last); }, IfTaken::kReplace);
  Net::FromMemory(Input("x", {1}) + Op("Parting", "x", "y"),
                  Bytes(StoredLayer("y", {BlobProto({1}, {7})})))
      .Forward();
  EXPECT_EQ(last, 7);
}

TEST_F(Plugin, HasParametersAndWeightsAndIsNeverRunAgainToRecompute) {
  Net net = Net::FromMemory(Input("x", {1}) + Double("x", "a") +
                                Op("Counting", "a", "a", "counting_param { from: 100 }") +
                                Double("a", "b") + Double("b", "y"),
                            Bytes(StoredLayer("a/Counting", {BlobProto({1}, {3})})));
  Set(*net.input_blobs()[0], {1});
  EXPECT_THAT(Values(*net.Forward()[0]), ElementsAre(424));
  EXPECT_THAT(Values(net, "a"), ElementsAre(106));
  EXPECT_THAT(Values(net, "b"), ElementsAre(212));
  EXPECT_THAT(Values(*net.Forward()[0]), ElementsAre(428));
}

TEST_F(Plugin, MaySetShapesAsItRuns) {
  Net net = Net::FromMemory(Input("x", {3}) + Op("Positives", "x", "a") + Double("a", "y"));
  for (const auto& [x, y] :
       {std::pair<Floats, Floats>{{1, -1, 2}, {2, 4}}, {{0, 0, 0}, {}}, {{1, 2, 3}, {2, 4, 6}}}) {
    Set(*net.input_blobs()[0], x);
    EXPECT_EQ(Values(*net.Forward()[0]), y);
  }
}

TEST_F(Plugin, ItsExceptionsBecomeErrorsThatSayWhere) {
  Net net = SeededNet(Input("x", {1}) + Op("Counting", "x", "y"));
  Set(*net.input_blobs()[0], {-1});
  EXPECT_EQ(ErrorOf([&] { net.Forward(); }),
            R"(<prototxt>:2: layer "y" (Counting): x is negative)");
  EXPECT_THAT(
      ErrorOfLoading(Input("x", {1}) + Op("Counting", "x", "y", "counting_param { fro: 1 }")),
      HasSubstr(R"(unknown field "fro"; did you mean "from"? (the plug-in does not read it))"));
}

TEST_F(Plugin, IsRefusedByNameIfItIsForAnotherReleaseOrIsNone) {
  EXPECT_THAT(ErrorOf([] { LoadPlugin(Built("../lib/libold_plugin.so")); }),
              HasSubstr("libold_plugin.so: this plug-in was built for infer 0.0.9"));
  EXPECT_THAT(ErrorOf([] { LoadPlugin("/no/such.so"); }), HasSubstr("/no/such.so: cannot load it"));
}

TEST_F(Plugin, ReplacesATypeOnRequestButNotInNetsThatExist) {
  RegisterLayer<Positives>("Twice", IfTaken::kReplace);
  const std::string text = Input("x", {1}) + Op("Twice", "x", "y");
  const Net before = Net::FromMemory(text);
  RegisterLayer<Counting>("Twice", IfTaken::kReplace);
  EXPECT_EQ(Net::FromMemory(text).layers()[1]->blobs().size(), 1U);
  EXPECT_EQ(before.Clone().layers()[1]->blobs().size(), 0U);
}

TEST_F(Plugin, CannotTakeANameTwice) {
  EXPECT_THAT(ErrorOf([] { RegisterLayer<Positives>("ReLU"); }), HasSubstr("registered already"));
}

}  // namespace
}  // namespace infer::test
