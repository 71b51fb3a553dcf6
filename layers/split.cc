#include "layers/common/alias_layer.hpp"

namespace infer::layers::split {
namespace {

/// Each top is the bottom.
class Split final : public AliasLayer {
 public:
  explicit Split(const Params& /*layer*/) {}

  Arity arity() const override { return {.max_tops = Arity::kAny}; }

  void Reshape(Bottoms bottom, Tops top) override {
    for (Blob* blob : top) blob->ReshapeLike(*bottom[0]);
  }
};

}  // namespace

void Register(Registry& registry) { registry.Add<Split>("Split"); }

}  // namespace infer::layers::split
