#include "layers/common/pointwise.hpp"

namespace infer::layers::threshold {
namespace {

/// y = 1 where x > threshold, else 0.
class Threshold final : public Pointwise<Threshold> {
 public:
  explicit Threshold(const Params& layer)
      : threshold_(layer.block("threshold_param").get("threshold", 0.0F)) {}

  float Apply(float x) const { return x > threshold_ ? 1 : 0; }

  void Lower(Ops& ops, BottomTensors bottom, TopTensors top) const override {
    top[0] = ops.Threshold(bottom[0], threshold_);
  }

 private:
  float threshold_;
};

}  // namespace

void Register(Registry& registry) { registry.Add<Threshold>("Threshold"); }

}  // namespace infer::layers::threshold
