#include "layers/common/axis_split.hpp"
#include "layers/common/builtin.hpp"

namespace infer::layers::mask_pooling {
namespace {

/// MNC's layer: multiplies all channels of each region by that region's mask.
class MaskPooling final : public Lowered {
 public:
  explicit MaskPooling(const Params& /*layer*/) {}

  Arity arity() const override { return {.min_bottoms = 2}; }

  void Reshape(Bottoms bottom, Tops top) override {
    const Blob& x = *bottom[0];
    RequireFourAxes(x);
    if (const Shape masks = {x.num(), 1, x.height(), x.width()}; bottom[1]->shape() != masks) {
      throw Error(fmt::format("an input of shape {} needs masks of shape {}, not {}",
                              Dimensions(x.shape()), Dimensions(masks),
                              Dimensions(bottom[1]->shape())));
    }
    top[0]->ReshapeLike(x);
  }

  void Forward_cpu(Bottoms bottom, Tops top) override {
    const auto blob = AxisSplit::Of(*bottom[0], 1);
    const float* x = bottom[0]->cpu_data();
    const float* mask = bottom[1]->cpu_data();
    float* y = top[0]->mutable_cpu_data();
    for (int region = 0; region < blob.outer; ++region, mask += blob.inner) {
      for (int c = 0; c < blob.middle; ++c) {
        for (int i = 0; i < blob.inner; ++i) *y++ = *x++ * mask[i];
      }
    }
  }

  void Lower(Ops& ops, BottomTensors bottom, TopTensors top) const override {
    top[0] = ops.Multiply(bottom[0], bottom[1]);
  }
};

}  // namespace

void Register(Registry& registry) { registry.Add<MaskPooling>("MaskPooling"); }

}  // namespace infer::layers::mask_pooling
