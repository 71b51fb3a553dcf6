#include <cstdint>
#include <vector>

#include "layers/common/cropping.hpp"
#include "layers/common/fields.hpp"

namespace infer::layers::crop_center {
namespace {

/// waifu2x's layer: takes `crop_size` values off both ends of each axis.
class CropCenter final : public Cropping {
 public:
  explicit CropCenter(const Params& layer)
      : params_(layer.block("crop_center_param")), margins_(params_.list<int>("crop_size")) {
    for (const int margin : margins_) CheckAtLeast(params_, "crop_size", margin, 0);
  }

  void Reshape(Bottoms bottom, Tops top) override {
    Shape shape = bottom[0]->shape();
    if (margins_.size() != shape.size()) {
      params_.Fail(
          "crop_size",
          fmt::format(R"("crop_size" has {} values, but needs one for each axis of shape {})",
                      margins_.size(), Dimensions(shape)));
    }
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      const std::int64_t left = shape[axis] - std::int64_t{2} * margins_[axis];
      if (left < 1 && margins_[axis] > 0) {
        throw Error(fmt::format("taking {} off both ends leaves nothing of axis {} of shape {}",
                                margins_[axis], axis, Dimensions(bottom[0]->shape())));
      }
      shape[axis] = static_cast<int>(left);
    }
    CutTo(*bottom[0], shape, margins_, *top[0]);
  }

 private:
  Params params_;
  std::vector<int> margins_;
};

}  // namespace

void Register(Registry& registry) { registry.Add<CropCenter>("CropCenter"); }

}  // namespace infer::layers::crop_center
