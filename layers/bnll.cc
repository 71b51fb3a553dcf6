#include <algorithm>
#include <cmath>

#include "layers/common/pointwise.hpp"

namespace infer::layers::bnll {
namespace {

/// y = log(1 + exp(x)), in a form that cannot overflow.
class Bnll final : public Pointwise<Bnll> {
 public:
  explicit Bnll(const Params& /*layer*/) {}

  static float Apply(float x) { return std::max(x, 0.0F) + std::log1p(std::exp(-std::abs(x))); }

  void Lower(Ops& ops, BottomTensors bottom, TopTensors top) const override {
    top[0] = ops.Softplus(bottom[0]);
  }
};

}  // namespace

void Register(Registry& registry) { registry.Add<Bnll>("BNLL"); }

}  // namespace infer::layers::bnll
