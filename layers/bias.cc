#include "layers/common/broadcast.hpp"

namespace infer::layers::bias {
namespace {

/// y = x + bias.
class Bias final : public Broadcasting {
 public:
  explicit Bias(const Params& layer)
      : Broadcasting(layer.block("bias_param")), params_(layer.block("bias_param")) {
    ReserveFillers(params_, {"filler"});
  }

  void SetUp(Bottoms bottom) override {
    if (bottom.size() == 1) AddWeight(OperandShape(bottom), params_.block("filler"));
    params_.Ignore({"filler"});
  }

  void Forward_cpu(Bottoms bottom, Tops top) override {
    const float* x = bottom[0]->cpu_data();
    const float* bias = operand(bottom).cpu_data();
    float* y = top[0]->mutable_cpu_data();
    Around(*bottom[0]).ForEach([&](int i, int m) { y[i] = x[i] + bias[m]; });
  }

  void Lower(Ops& ops, BottomTensors bottom, TopTensors top) const override {
    auto& plan = plan::Builder::Of(ops);
    top[0] = bottom.size() == 1 ? LowerAffine(plan, bottom[0], nullptr, &weight(0))
                                : LowerSecondBottom(plan, bottom, plan::Eltwise::Kind::kSum);
  }

 private:
  Params params_;
};

}  // namespace

void Register(Registry& registry) { registry.Add<Bias>("Bias"); }

}  // namespace infer::layers::bias
