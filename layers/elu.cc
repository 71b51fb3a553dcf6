#include <cmath>

#include "layers/common/pointwise.hpp"

namespace infer::layers::elu {
namespace {

/// y = x where x > 0, else alpha * (exp(x) - 1).
class Elu final : public Pointwise<Elu> {
 public:
  explicit Elu(const Params& layer) : alpha_(layer.block("elu_param").get("alpha", 1.0F)) {}

  float Apply(float x) const { return x > 0 ? x : alpha_ * std::expm1(x); }

  void Lower(Ops& ops, BottomTensors bottom, TopTensors top) const override {
    top[0] = ops.Elu(bottom[0], alpha_);
  }

 private:
  float alpha_;
};

}  // namespace

void Register(Registry& registry) { registry.Add<Elu>("ELU"); }

}  // namespace infer::layers::elu
