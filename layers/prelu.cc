#include "layers/common/axis_split.hpp"
#include "layers/common/builtin.hpp"

namespace infer::layers::prelu {
namespace {

/// y = x where x > 0, else x times a learnt slope: one for each channel, or one for all.
class Prelu final : public Lowered {
 public:
  explicit Prelu(const Params& layer)
      : params_(layer.block("prelu_param")), shared_(params_.get("channel_shared", false)) {
    ReserveFillers(params_, {"filler"});
  }

  void SetUp(Bottoms bottom) override {
    AddWeight(shared_ ? Shape{} : Shape{bottom[0]->shape(1)}, params_.block("filler"), 0.25F);
  }

  void Reshape(Bottoms bottom, Tops top) override {
    if (!shared_ && bottom[0]->shape(1) != weight(0).count()) {
      throw Error(fmt::format("the input has {} channels, but there are slopes for {}",
                              bottom[0]->shape(1), weight(0).count()));
    }
    top[0]->ReshapeLike(*bottom[0]);
  }

  void Forward_cpu(Bottoms bottom, Tops top) override {
    const float* x = bottom[0]->cpu_data();
    const float* slopes = weight(0).cpu_data();
    float* y = top[0]->mutable_cpu_data();
    AxisSplit::Of(*bottom[0], 1).ForEach([&](int i, int channel) {
      y[i] = x[i] > 0 ? x[i] : x[i] * slopes[shared_ ? 0 : channel];
    });
  }

  void Lower(Ops& ops, BottomTensors bottom, TopTensors top) const override {
    const std::span slopes = weight(0).cpu_span();
    const plan::Activation leaky{.kind = plan::Activation::Kind::kLeaky,
                                 .slopes = {slopes.begin(), slopes.end()}};
    top[0] = shared_ ? ops.Relu(bottom[0], slopes[0])
                     : plan::Builder::Of(ops).Activate(bottom[0], leaky);
  }

 private:
  Params params_;
  bool shared_;
};

}  // namespace

void Register(Registry& registry) { registry.Add<Prelu>("PReLU"); }

}  // namespace infer::layers::prelu
