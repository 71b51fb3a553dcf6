#include <algorithm>

#include "layers/common/pointwise.hpp"

namespace infer::layers::clip {
namespace {

/// y = x, kept between `min` and `max`.
class Clip final : public Pointwise<Clip> {
 public:
  explicit Clip(const Params& layer) {
    const Params params = layer.block("clip_param");
    low_ = params.require<float>("min");
    high_ = params.require<float>("max");
    if (!(low_ <= high_)) {
      params.Fail("min", fmt::format(R"("min" {} must not be above "max" {})", low_, high_));
    }
  }

  float Apply(float x) const { return std::clamp(x, low_, high_); }

  void Lower(Ops& ops, BottomTensors bottom, TopTensors top) const override {
    top[0] = ops.Clip(bottom[0], low_, high_);
  }

 private:
  float low_;
  float high_;
};

}  // namespace

void Register(Registry& registry) { registry.Add<Clip>("Clip"); }

}  // namespace infer::layers::clip
