#include <algorithm>

#include "layers/common/pointwise.hpp"

namespace infer::layers::relu {
namespace {

/// y = x where x > 0, else x * negative_slope.
class Relu final : public Pointwise<Relu> {
 public:
  explicit Relu(const Params& layer) {
    const Params params = layer.block("relu_param");
    slope_ = params.get("negative_slope", 0.0F);
  }

  float Apply(float x) const { return slope_ == 0 ? std::max(x, 0.0F) : x > 0 ? x : x * slope_; }

  void Lower(Ops& ops, BottomTensors bottom, TopTensors top) const override {
    top[0] = ops.Relu(bottom[0], slope_);
  }

 private:
  float slope_;
};

}  // namespace

void Register(Registry& registry) { registry.Add<Relu>("ReLU"); }

}  // namespace infer::layers::relu
