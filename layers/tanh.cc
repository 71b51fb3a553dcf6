#include <cmath>

#include "layers/common/pointwise.hpp"

namespace infer::layers::tanh {
namespace {

/// y = tanh(x).
class Tanh final : public Pointwise<Tanh> {
 public:
  explicit Tanh(const Params& /*layer*/) {}

  static float Apply(float x) { return std::tanh(x); }

  void Lower(Ops& ops, BottomTensors bottom, TopTensors top) const override {
    top[0] = ops.Tanh(bottom[0]);
  }
};

}  // namespace

void Register(Registry& registry) { registry.Add<Tanh>("TanH"); }

}  // namespace infer::layers::tanh
