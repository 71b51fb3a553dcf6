#include <algorithm>

#include "layers/common/pointwise.hpp"
#include "src/onnx/builder.hpp"

namespace infer::layers::relu6 {
namespace {

/// MobileNet v2's activation: a ReLU, leaky with `negative_slope`, that stops at 6.
class Relu6 final : public Pointwise<Relu6>, public onnx::Exportable {
 public:
  explicit Relu6(const Params& layer)
      : slope_(layer.block("relu6_param").get("negative_slope", 0.0F)) {}

  float Apply(float x) const { return std::min(x < 0 ? (slope_ == 0 ? 0 : x * slope_) : x, 6.0F); }

  LayerTraits traits() const override { return {.form = LoweredIf(slope_ == 0)}; }

  void Lower(Ops& ops, BottomTensors bottom, TopTensors top) const override {
    top[0] = ops.Clip(bottom[0], 0, 6);
  }

  void Export(onnx::Builder& onnx, BottomTensors bottom, TopTensors top) const override {
    top[0] = slope_ == 0
                 ? onnx.Clip(bottom[0], 0, 6)
                 : onnx.Result(onnx::Op("Min", {onnx.Use(onnx.Relu(bottom[0], slope_)), 6.0F}),
                               top[0].shape());
  }

 private:
  float slope_;
};

}  // namespace

void Register(Registry& registry) { registry.Add<Relu6>("ReLU6"); }

}  // namespace infer::layers::relu6
