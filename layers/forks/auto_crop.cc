#include <vector>

#include "layers/common/cropping.hpp"

namespace infer::layers::auto_crop {
namespace {

/// RCF's layer: cuts the first bottom to the second's height and width, so that pixels which come
/// from the same place in the picture meet.
class AutoCrop final : public Cropping {
 public:
  explicit AutoCrop(const Params& /*layer*/) {}

  Arity arity() const override { return {.min_bottoms = 2}; }
  void SetUp(Bottoms bottom) override { offsets_ = AligningOffsets(bottom); }

  void Reshape(Bottoms bottom, Tops top) override {
    RequireFourAxes(*bottom[0]);
    CutLikeSecond(bottom, 2, offsets_, *top[0]);
  }

 private:
  std::vector<int> offsets_;
};

}  // namespace

void Register(Registry& registry) {
  registry.Add<AutoCrop>("AutoCrop");
  registry.Add<AutoCrop>("CROP");  // The first FCNs'. BVLC's Crop never had a name in this style.
}

}  // namespace infer::layers::auto_crop
