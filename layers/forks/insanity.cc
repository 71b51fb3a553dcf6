#include <cmath>

#include "layers/common/pointwise.hpp"

namespace infer::layers::insanity {
namespace {

/// The randomised leaky ReLU. Training divides negative values by a random number from `lb` to
/// `ub`, and testing by the logarithmic mean of the two.
class Insanity final : public Pointwise<Insanity> {
 public:
  explicit Insanity(const Params& layer) {
    const Params params = layer.block("insanity_param");
    const double low = params.get("lb", 5.0F);
    const double high = params.get("ub", 10.0F);
    slope_ = static_cast<float>(std::log(std::abs(high / low)) / (high - low));
    if (!(high > low) || !std::isfinite(slope_))
      params.Fail("ub", R"("ub" must be above "lb", and neither can be 0)");
  }

  float Apply(float x) const { return x < 0 ? x * slope_ : x; }

  void Lower(Ops& ops, BottomTensors bottom, TopTensors top) const override {
    top[0] = ops.Relu(bottom[0], slope_);
  }

 private:
  float slope_;
};

}  // namespace

void Register(Registry& registry) { registry.Add<Insanity>("Insanity"); }

}  // namespace infer::layers::insanity
