#include "layers/common/softmax.hpp"
#include "layers/common/axis_split.hpp"
#include "layers/common/builtin.hpp"

namespace infer::layers::softmax {
namespace {

/// y = exp(x) / the sum of exp(x) along one axis.
class Softmax final : public Lowered {
 public:
  explicit Softmax(const Params& layer)
      : given_axis_(layer.block("softmax_param").get("axis", 1)) {}

  void Reshape(Bottoms bottom, Tops top) override {
    axis_ = bottom[0]->CanonicalAxisIndex(given_axis_);
    top[0]->ReshapeLike(*bottom[0]);
  }

  void Forward_cpu(Bottoms bottom, Tops top) override {
    ComputeSoftmax(*bottom[0], AxisSplit::Of(*bottom[0], axis_), *top[0]);
  }

  void Lower(Ops& ops, BottomTensors bottom, TopTensors top) const override {
    top[0] = ops.Softmax(bottom[0], axis_);
  }

 private:
  int given_axis_;
  int axis_ = 0;
};

}  // namespace

void Register(Registry& registry) { registry.Add<Softmax>("Softmax"); }

}  // namespace infer::layers::softmax
