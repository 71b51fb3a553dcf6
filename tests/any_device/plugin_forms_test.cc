// The forms of a plug-in, what each costs, and the helper that checks them.

#include <algorithm>
#include <map>

#include "tests/support/harness.hpp"
#include "tests/support/plugins.hpp"

namespace infer::test {
namespace {

/// "skip" and the input pass the plug-in by.
std::string Block(std::string_view type) {
  RegisterThresholdedRelus();
  return Input("x", {2, 19, 6, 5}) + Conv("x", "skip", 19, 1) + Conv("skip", "a", 19, 3, 1) +
         Op(type, "a", "a") + Conv("a", "b", 19, 1) + Op("Eltwise", "b skip x", "y");
}

/// For each kind of step that only copies, the layers whose tops it copies.
std::map<std::string, std::vector<std::string>> Copies(Net& net) {
  std::map<std::string, std::vector<std::string>> copies;
  for (const PlanSummary::Step& step : net.SummarizePlan().steps) {
    if (step.method == "input" || step.method == "output" || step.method == "copy")
      copies[step.method].push_back(net.layers()[step.layers[0]]->name());
  }
  return copies;
}

TEST(PluginForms, AllGiveWhatTheirPlainForwardGives) {
  for (const char* type : {"Plain", "Pointwise", "Lowered"}) {
    ExpectPlanMatchesPlain(Block(type));
    // A Slice and a Concat leave gaps between the pixels.
    ExpectPlanMatchesPlain(Input("x", {1, 40, 30, 30}) + Op("Slice", "x", "p q") +
                           Op(type, "q", "r") + Op("Concat", "r p", "y"));
  }
}

TEST(PluginForms, APlainOneConvertsOnlyItsOwnBottomAndTop) {
  Net net = SeededNet(Block("Plain"));
  auto copies = Copies(net);
  EXPECT_THAT(copies["input"], ElementsAre("x", "a"));
  EXPECT_THAT(copies["output"], ElementsAre("a", "y"));
  EXPECT_THAT(copies["copy"], ElementsAre());
}

TEST(PluginForms, TheFastOnesConvertNothing) {
  for (const std::string type : {"Pointwise", "Lowered"}) {
    Net net = SeededNet(Block(type));
    net.Forward();
    const bool on_host = type == "Pointwise" && net.device().is_gpu();
    EXPECT_EQ(Copies(net)["input"].size(), on_host ? 2 : 1) << type;
    if (net.device().is_gpu()) {
      EXPECT_EQ(net.report().layers_on_cpu.size(), on_host ? 1 : 0) << type;
    }
  }
}

TEST(PluginForms, APointwiseOneFollowsTheDevice) {
  const bool has_gpu = current_device().is_gpu();
  Net net = SeededNet(Block("Pointwise"));
  Net plain = SeededNet(Block("Pointwise"), kPlain);
  plain.Forward();
  for (const bool gpu : {false, has_gpu, false, has_gpu}) {
    net.Forward();
    gpu ? set_mode_gpu() : set_mode_cpu();
    net.Prepare();
    for (const std::string& name : net.blob_names())
      EXPECT_THAT(Values(net, name), Near(Values(plain, name), 1e-4F)) << name;
  }
}

/// y = x * weight, for x that are not negative.
class Gain final : public PointwiseLayer {
 public:
  explicit Gain(const Params& /*layer*/) {}

  void SetUp(Bottoms /*bottom*/) override { AddWeight({1}); }

  PointwiseFunction function() const override {
    return [gain = weight(0).cpu_data()[0]](float x) {
      if (x < 0) throw Error("a value is negative");
      return x * gain;
    };
  }
};

TEST(PluginForms, APointwiseOneSeesItsWeightsAndMayThrowOnAnyThread) {
  RegisterLayer<Gain>("Gain", IfTaken::kReplace);
  Net net = Net::FromMemory(Input("x", {100'000}) + Op("Gain", "x", "y"), {}, {.threads = 3});
  const std::span x = net.input_blobs()[0]->mutable_cpu_span();
  std::ranges::fill(x, 2.0F);
  float* gain = net.layer_by_name("y")->blobs()[0]->mutable_cpu_data();
  for (const float value : {3.0F, 5.0F}) {
    *gain = value;
    x.back() = -1;
    EXPECT_THAT(ErrorOf([&] { net.Forward(); }), HasSubstr(R"("y" (Gain): a value is negative)"));
    x.back() = 2;
    EXPECT_EQ(Values(*net.Forward()[0]), Floats(x.size(), 2 * value));
  }
}

/// Has the traits and the length that its fields give.
class Declared final : public Layer {
 public:
  explicit Declared(const Params& layer)
      : traits_{layer.choice("form", {"PLAIN", "LOWERED", "", "ALIAS"}, Form::kPlain),
                layer.choice("role", {"RESULT", "INPUT", "DATA", "LOSS"}, Role::kResult)},
        length_(layer.require<int>("length")) {}

  Arity arity() const override { return {.min_bottoms = 0, .max_bottoms = 1}; }
  LayerTraits traits() const override { return traits_; }
  void Reshape(Bottoms /*bottom*/, Tops top) override { top[0]->Reshape({length_}); }
  void Forward_cpu(Bottoms /*bottom*/, Tops top) override { Set(*top[0], Ramp(length_, 1)); }

 private:
  LayerTraits traits_;
  int length_;
};

TEST(PluginForms, CanBeInputsAliasesAndLosses) {
  RegisterLayer<Declared>("Declared", IfTaken::kReplace);
  Net net = Net::FromMemory(Op("Declared", "", "x", "role: INPUT length: 4") +
                            Op("Declared", "x", "same", "form: ALIAS length: 4") +
                            Op("Declared", "same", "loss", "role: LOSS length: 3"));
  EXPECT_THAT(net.input_names(), ElementsAre("x"));
  net.Forward();
  EXPECT_EQ(net.blob_by_name("same")->cpu_data(), net.blob_by_name("x")->cpu_data());
  EXPECT_EQ(net.loss(), 6);

  const std::string x = Input("x", {4});
  EXPECT_THAT(ErrorOfLoading(x + Op("Declared", "x", "y", "form: ALIAS length: 5")),
              HasSubstr("a top of shape 5 cannot be the memory of a bottom of shape 4"));
  EXPECT_THAT(ErrorOfLoading(Op("Declared", "", "y", "form: ALIAS length: 5")),
              HasSubstr("needs a bottom"));
  EXPECT_THAT(ErrorOfLoading(x + Op("Declared", "x", "y", "role: INPUT length: 4")),
              HasSubstr("can have no bottom"));
  EXPECT_THAT(ErrorOf([&] {
                SeededNet(x + Op("Declared", "x", "y", "form: LOWERED length: 4")).Forward();
              }),
              HasSubstr("does not override Lower"));
}

/// Its lowering forgets the limit of 6.
class WrongRelu6 final : public LoweredLayer {
 public:
  explicit WrongRelu6(const Params& /*layer*/) {}

  void Reshape(Bottoms bottom, Tops top) override { top[0]->ReshapeLike(*bottom[0]); }

  void Forward_cpu(Bottoms bottom, Tops top) override {
    std::ranges::transform(bottom[0]->cpu_span(), top[0]->mutable_cpu_data(),
                           [](float x) { return std::clamp(x, 0.0F, 6.0F); });
  }

  void Lower(Ops& ops, BottomTensors bottom, TopTensors top) const override {
    top[0] = ops.Relu(bottom[0]);
  }
};

TEST(CheckAgainstReference, NamesTheFirstLayerThatDiffers) {
  RegisterLayer<WrongRelu6>("WrongRelu6", IfTaken::kReplace);
  Net net =
      Net::FromMemory(Input("x", {1, 2, 5, 5}) + Op("WrongRelu6", "x", "a") + Conv("a", "y", 3, 3));
  SeedMissingWeights(net);
  infer::SeedInputs(net, -5, 5);
  CheckAgainstReference(net);
  net.input_blobs()[0]->mutable_cpu_data()[7] = 8;
  EXPECT_EQ(ErrorOf([&] { CheckAgainstReference(net); }),
            R"(<prototxt>:2: layer "a" (WrongRelu6): its top "a" has 8 at index 7, but the plain )"
            "forward gives 6");
}

}  // namespace
}  // namespace infer::test
