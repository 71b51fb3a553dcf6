#include <cmath>

#include "layers/common/pointwise.hpp"

namespace infer::layers::sigmoid {
namespace {

/// y = 1 / (1 + exp(-x)).
class Sigmoid final : public Pointwise<Sigmoid> {
 public:
  explicit Sigmoid(const Params& /*layer*/) {}

  static float Apply(float x) { return 1 / (1 + std::exp(-x)); }

  void Lower(Ops& ops, BottomTensors bottom, TopTensors top) const override {
    top[0] = ops.Sigmoid(bottom[0]);
  }
};

}  // namespace

void Register(Registry& registry) { registry.Add<Sigmoid>("Sigmoid"); }

}  // namespace infer::layers::sigmoid
