#include "layers/common/normalizing.hpp"

namespace infer::layers::grn {
namespace {

/// Intel's layer: divides each pixel by the root of `bias` plus the squares of its channels.
class Grn final : public Lowered {
 public:
  explicit Grn(const Params& layer) : bias_(layer.block("grn_param").get("bias", 1e-7F)) {}

  void Reshape(Bottoms bottom, Tops top) override {
    bottom[0]->CanonicalAxisIndex(1);
    top[0]->ReshapeLike(*bottom[0]);
  }

  void Forward_cpu(Bottoms bottom, Tops top) override {
    DivideByLength(*bottom[0], {}, bias_, *top[0]);
  }

  void Lower(Ops& ops, BottomTensors bottom, TopTensors top) const override {
    top[0] = plan::Builder::Of(ops).PerChannel(bottom[0], {}, plan::Normalize{bias_});
  }

 private:
  float bias_;
};

}  // namespace

void Register(Registry& registry) { registry.Add<Grn>("GRN"); }

}  // namespace infer::layers::grn
