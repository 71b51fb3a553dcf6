#include <cmath>

#include "layers/common/pointwise.hpp"
#include "src/onnx/builder.hpp"

namespace infer::layers::power {
namespace {

/// y = (x * scale + shift) ^ power.
class Power final : public Pointwise<Power>, public onnx::Exportable {
 public:
  explicit Power(const Params& layer) {
    const Params params = layer.block("power_param");
    power_ = params.get("power", 1.0F);
    scale_ = params.get("scale", 1.0F);
    shift_ = params.get("shift", 0.0F);
  }

  float Apply(float x) const {
    return std::pow(scale_ == 0 ? shift_ : x * scale_ + shift_, power_);
  }

  /// With a scale of 0 the result is a constant, even where x is infinite.
  LayerTraits traits() const override { return {.form = LoweredIf(scale_ != 0)}; }

  void Lower(Ops& ops, BottomTensors bottom, TopTensors top) const override {
    top[0] = ops.Power(ops.Linear(bottom[0], scale_, shift_), power_);
  }

  void Export(onnx::Builder& onnx, BottomTensors bottom, TopTensors top) const override {
    if (scale_ != 0) return Lower(onnx, bottom, top);
    top[0] = onnx.Result(onnx::Op("Expand", {Apply(0), onnx::Op("Shape", {onnx.Use(bottom[0])})}),
                         top[0].shape());
  }

 private:
  float power_;
  float scale_;
  float shift_;
};

}  // namespace

void Register(Registry& registry) { registry.Add<Power>("Power"); }

}  // namespace infer::layers::power
