#include <algorithm>
#include <memory>
#include <string>
#include <utility>

#include "layers/common/permuting.hpp"

namespace infer::layers::permute {
namespace {

/// SSD's layer, and CTPN's Transpose: axis i of the top is axis `order[i]` of the bottom. Axes that
/// are not listed follow.
class Permute final : public Permuting {
 public:
  explicit Permute(const Params& layer) : Permute(layer.block("permute_param"), "order") {}

  /// The order is in the repeated `field`.
  Permute(Params params, std::string field)
      : params_(std::move(params)), field_(std::move(field)), given_(params_.list<int>(field_)) {}

  void Reshape(Bottoms bottom, Tops top) override {
    const int axes = bottom[0]->num_axes();
    Shape order = given_;
    for (int axis = 0; axis < axes; ++axis) {
      if (std::ranges::count(given_, axis) == 0) order.push_back(axis);
    }
    if (std::ssize(order) != axes) {
      params_.Fail(field_, fmt::format("each {} must be another of the axes of shape {}", field_,
                                       Dimensions(bottom[0]->shape())));
    }
    top[0]->Reshape(Arrange(bottom[0]->shape(), std::move(order)));
  }

 private:
  Params params_;
  std::string field_;
  Shape given_;
};

}  // namespace

void Register(Registry& registry) {
  registry.Add<Permute>("Permute");
  registry.factories["Transpose"] = [](const Params& layer) {
    const Params params = layer.block("transpose_param");
    // Without it, this is the Transpose of some other fork.
    if (!params.has("dim")) params.Fail("dim", R"("dim" is required)");
    return std::make_unique<Permute>(params, "dim");
  };
}

}  // namespace infer::layers::permute
