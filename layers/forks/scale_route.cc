#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <vector>

#include "layers/common/boxes.hpp"
#include "layers/common/builtin.hpp"
#include "layers/common/fields.hpp"

namespace infer::layers::scale_route {
namespace {

/// Cascade R-CNN's choice of regions for one level of a feature pyramid: those of the first bottom
/// whose side, the root of the area, is from `low_scale` up to `high_scale`. Each top gets those
/// rows of its bottom. If there is none, it takes the region that comes closest.
class ScaleRoute final : public Builtin {
 public:
  explicit ScaleRoute(const Params& layer) {
    const Params params = layer.block("scale_route_param");
    const bool has_low = params.has("low_scale");
    const bool has_high = params.has("high_scale");
    if (has_low) middle_ = low_ = ReadPositive(params, "low_scale", 1);
    if (has_high) middle_ = high_ = ReadPositive(params, "high_scale", 1);
    if (has_low && has_high) middle_ = std::sqrt(low_ * high_);
    if (high_ < low_) params.Fail("high_scale", R"("high_scale" is below "low_scale")");
  }

  Arity arity() const override { return {.max_bottoms = Arity::kAny, .max_tops = Arity::kAny}; }

  void Reshape(Bottoms bottom, Tops top) override {
    if (bottom.size() != top.size())
      throw Error(fmt::format("{} bottoms need as many tops, not {}", bottom.size(), top.size()));
    if (bottom[0]->num_axes() < 2 || bottom[0]->count(1) != 5)
      throw Error("each region must be a row of 5 values, but the regions have shape " +
                  Dimensions(bottom[0]->shape()));
    for (const Blob* blob : bottom) {
      if (blob->num() == bottom[0]->num()) continue;
      throw Error(fmt::format("there are {} regions, but a bottom has shape {}", bottom[0]->num(),
                              Dimensions(blob->shape())));
    }
    ShapeTops(bottom, top, 1);
  }

  void Forward_cpu(Bottoms bottom, Tops top) override {
    Choose(*bottom[0]);
    ShapeTops(bottom, top, static_cast<int>(chosen_.size()));
    for (std::size_t i = 0; i < top.size(); ++i) {
      const std::ptrdiff_t length = top[i]->count(1);
      float* y = top[i]->mutable_cpu_data();
      for (const int row : chosen_)
        y = std::copy_n(bottom[i]->cpu_data() + row * length, length, y);
    }
  }

 private:
  static void ShapeTops(Bottoms bottom, Tops top, int rows) {
    for (std::size_t i = 0; i < top.size(); ++i)
      top[i]->Reshape(rows, bottom[i]->channels(), bottom[i]->height(), bottom[i]->width());
  }

  void Choose(const Blob& regions) {
    chosen_.clear();
    int closest = 0;
    float least_distance = std::numeric_limits<float>::max();
    const float* row = regions.cpu_data();
    for (int r = 0; r < regions.num(); ++r, row += 5) {
      const float side = std::sqrt(PixelArea({row[1], row[2], row[3], row[4]}));
      if (side >= low_ && side < high_) chosen_.push_back(r);
      if (const float distance = std::abs(std::log2(side / middle_)); distance < least_distance) {
        least_distance = distance;
        closest = r;
      }
    }
    if (chosen_.empty() && regions.num() > 0) chosen_.push_back(closest);
  }

  float low_ = 0;
  float high_ = std::numeric_limits<float>::max();
  float middle_ = 256;
  std::vector<int> chosen_;
};

}  // namespace

void Register(Registry& registry) { registry.Add<ScaleRoute>("ScaleRoute"); }

}  // namespace infer::layers::scale_route
