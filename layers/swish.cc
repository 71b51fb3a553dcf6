#include <cmath>

#include "layers/common/pointwise.hpp"

namespace infer::layers::swish {
namespace {

/// y = x * sigmoid(beta * x).
class Swish final : public Pointwise<Swish> {
 public:
  explicit Swish(const Params& layer) : beta_(layer.block("swish_param").get("beta", 1.0F)) {}

  float Apply(float x) const { return x / (1 + std::exp(-beta_ * x)); }

  void Lower(Ops& ops, BottomTensors bottom, TopTensors top) const override {
    top[0] = ops.Multiply(bottom[0], ops.Sigmoid(ops.Linear(bottom[0], beta_)));
  }

 private:
  float beta_;
};

}  // namespace

void Register(Registry& registry) { registry.Add<Swish>("Swish"); }

}  // namespace infer::layers::swish
