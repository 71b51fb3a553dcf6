#include "layers/common/broadcast.hpp"

namespace infer::layers::scale {
namespace {

/// y = x * scale, plus a learnt bias of the same shape with `bias_term: true`.
class Scale final : public Broadcasting {
 public:
  explicit Scale(const Params& layer)
      : Broadcasting(layer.block("scale_param")),
        params_(layer.block("scale_param")),
        has_bias_(params_.get("bias_term", false)) {
    ReserveFillers(params_, {"filler", "bias_filler"});
  }

  void SetUp(Bottoms bottom) override {
    if (bottom.size() == 1) AddWeight(OperandShape(bottom), params_.block("filler"), 1);
    if (has_bias_) AddWeight(OperandShape(bottom), params_.block("bias_filler"));
    params_.Ignore({"filler", "bias_filler"});
  }

  void Reshape(Bottoms bottom, Tops top) override {
    Broadcasting::Reshape(bottom, top);
    if (has_bias_ && bias()->count() != operand(bottom).count()) {
      throw Error(fmt::format("the scale has shape {}, but the bias has {}",
                              Dimensions(operand(bottom).shape()), Dimensions(bias()->shape())));
    }
  }

  void Forward_cpu(Bottoms bottom, Tops top) override {
    const float* x = bottom[0]->cpu_data();
    const float* scale = operand(bottom).cpu_data();
    const float* shift = has_bias_ ? bias()->cpu_data() : nullptr;
    float* y = top[0]->mutable_cpu_data();
    Around(*bottom[0]).ForEach([&](int i, int m) {
      y[i] = x[i] * scale[m] + (shift != nullptr ? shift[m] : 0);
    });
  }

  void Lower(Ops& ops, BottomTensors bottom, TopTensors top) const override {
    auto& plan = plan::Builder::Of(ops);
    if (bottom.size() == 1) {
      top[0] = LowerAffine(plan, bottom[0], &weight(0), bias());
      return;
    }
    top[0] = LowerSecondBottom(plan, bottom, plan::Eltwise::Kind::kProduct);
    if (has_bias_) top[0] = LowerAffine(plan, top[0], nullptr, bias());
  }

 private:
  const Blob* bias() const { return has_bias_ ? blobs().back() : nullptr; }

  Params params_;
  bool has_bias_;
};

}  // namespace

void Register(Registry& registry) { registry.Add<Scale>("Scale"); }

}  // namespace infer::layers::scale
