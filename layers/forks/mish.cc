#include <cmath>

#include "layers/common/pointwise.hpp"

namespace infer::layers::mish {
namespace {

/// YOLO v4's activation: y = x * tanh(log(1 + exp(x))).
class Mish final : public Pointwise<Mish> {
 public:
  explicit Mish(const Params& /*layer*/) {}

  /// An exp that overflows is harmless, as the tanh of infinity is 1.
  static float Apply(float x) { return x * std::tanh(std::log1p(std::exp(x))); }

  void Lower(Ops& ops, BottomTensors bottom, TopTensors top) const override {
    top[0] = ops.Multiply(bottom[0], ops.Tanh(ops.Softplus(bottom[0])));
  }
};

}  // namespace

void Register(Registry& registry) { registry.Add<Mish>("Mish"); }

}  // namespace infer::layers::mish
