#include <cmath>

#include "layers/common/pointwise.hpp"

namespace infer::layers::abs_val {
namespace {

/// y = |x|.
class AbsVal final : public Pointwise<AbsVal> {
 public:
  explicit AbsVal(const Params& /*layer*/) {}

  static float Apply(float x) { return std::abs(x); }

  void Lower(Ops& ops, BottomTensors bottom, TopTensors top) const override {
    top[0] = ops.Relu(bottom[0], -1);
  }
};

}  // namespace

void Register(Registry& registry) { registry.Add<AbsVal>("AbsVal"); }

}  // namespace infer::layers::abs_val
