#include <cmath>
#include <utility>

#include "layers/common/axis_split.hpp"
#include "layers/common/builtin.hpp"

namespace infer::layers::normalize {
namespace {

/// SSD's layer: divides each picture, or each pixel, by its Euclidean length, and then scales it.
class Normalize final : public Lowered {
 public:
  explicit Normalize(const Params& layer)
      : params_(layer.block("norm_param")),
        whole_picture_(params_.get("across_spatial", true)),
        shared_(params_.get("channel_shared", true)),
        eps_(params_.get("eps", 1e-10F)) {}

  void SetUp(Bottoms bottom) override {
    AddWeight(shared_ ? Shape{} : Shape{bottom[0]->shape(1)}, params_.block("scale_filler"), 1);
  }

  void Reshape(Bottoms bottom, Tops top) override {
    if (const int channels = bottom[0]->shape(1); !shared_ && channels != weight(0).count()) {
      throw Error(fmt::format("the input has {} channels, but there are scales for {}", channels,
                              weight(0).count()));
    }
    axes_ = {1, whole_picture_ ? bottom[0]->num_axes() : 2};
    top[0]->ReshapeLike(*bottom[0]);
  }

  void Forward_cpu(Bottoms bottom, Tops top) override {
    const float* x = bottom[0]->cpu_data();
    float* y = top[0]->mutable_cpu_data();
    const auto blob = AxisSplit::Of(*bottom[0], axes_.first, axes_.end);
    for (int o = 0; o < blob.outer; ++o) {
      for (int i = 0; i < blob.inner; ++i) {
        double squares = eps_;
        for (int m = 0; m < blob.middle; ++m)
          squares += x[blob.index(o, m, i)] * x[blob.index(o, m, i)];
        const auto length = static_cast<float>(std::sqrt(squares));
        for (int m = 0; m < blob.middle; ++m)
          y[blob.index(o, m, i)] = x[blob.index(o, m, i)] / length;
      }
    }
    const float* scales = weight(0).cpu_data();
    AxisSplit::Of(*top[0], 1).ForEach([&](int i, int channel) {
      y[i] *= scales[shared_ ? 0 : channel];
    });
  }

  void Lower(Ops& ops, BottomTensors bottom, TopTensors top) const override {
    auto& plan = plan::Builder::Of(ops);
    const Tensor unit = plan.PerChannel(bottom[0], axes_, plan::Normalize{eps_});
    const std::span scales = weight(0).cpu_span();
    plan::Affine scale{{scales.begin(), scales.end()}, std::vector<float>(scales.size())};
    top[0] = shared_ ? ops.Linear(unit, scales[0]) : plan.PerChannel(unit, {}, std::move(scale));
  }

 private:
  Params params_;
  bool whole_picture_;
  bool shared_;
  float eps_;
  plan::Axes axes_;
};

}  // namespace

void Register(Registry& registry) { registry.Add<Normalize>("Normalize"); }

}  // namespace infer::layers::normalize
