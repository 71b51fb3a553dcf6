#include <cmath>

#include "layers/common/fields.hpp"
#include "layers/common/pointwise.hpp"

namespace infer::layers::exp {
namespace {

/// y = base ^ (x * scale + shift).
class Exp final : public Pointwise<Exp> {
 public:
  explicit Exp(const Params& layer) {
    const Params params = layer.block("exp_param");
    const float log_of_base = ReadLogOfBase(params);
    scale_ = params.get("scale", 1.0F) * log_of_base;
    shift_ = params.get("shift", 0.0F) * log_of_base;
  }

  float Apply(float x) const { return std::exp(x * scale_ + shift_); }

  void Lower(Ops& ops, BottomTensors bottom, TopTensors top) const override {
    top[0] = ops.Exp(ops.Linear(bottom[0], scale_, shift_));
  }

 private:
  float scale_;
  float shift_;
};

}  // namespace

void Register(Registry& registry) { registry.Add<Exp>("Exp"); }

}  // namespace infer::layers::exp
