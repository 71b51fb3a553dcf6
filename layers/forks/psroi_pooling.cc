#include <algorithm>
#include <cstddef>

#include "layers/common/axis_split.hpp"
#include "layers/common/fields.hpp"
#include "layers/common/regions.hpp"

namespace infer::layers::psroi_pooling {
namespace {

/// R-FCN's position-sensitive pooling: cuts each region into a square grid of bins, and averages
/// each bin of each output over a map of its own.
class PsroiPooling final : public RegionPooling {
 public:
  explicit PsroiPooling(const Params& layer) {
    const Params params = layer.block("psroi_pooling_param");
    outputs_ = ReadAtLeast(params, "output_dim", 1);
    side_ = ReadAtLeast(params, "group_size", 1);
    scale_ = ReadPositive(params, "spatial_scale", params.require<float>("spatial_scale"));
  }

  void Reshape(Bottoms bottom, Tops top) override {
    const int regions = CountRegions(bottom);
    const double channels = 1.0 * outputs_ * side_ * side_;
    if (bottom[0]->channels() != channels) {
      throw Error(
          fmt::format("output_dim {} and group_size {} need {} channels, but the input has {}",
                      outputs_, side_, channels, bottom[0]->channels()));
    }
    top[0]->Reshape(regions, outputs_, side_, side_);
  }

  void Forward_cpu(Bottoms bottom, Tops top) override {
    const auto maps = AxisSplit::Of(*bottom[0], 1);
    const int height = bottom[0]->height();
    const int width = bottom[0]->width();
    const auto pooled = AxisSplit::Of(*top[0], 1);
    const float* x = bottom[0]->cpu_data();
    float* y = top[0]->mutable_cpu_data();
    for (int r = 0; r < pooled.outer; ++r) {
      const auto [picture, box] = ReadRegion(bottom, r);
      for (int bin = 0; bin < pooled.inner; ++bin) {
        const Bin rows = Bin::OfPsRoi(box.top, box.bottom, scale_, bin / side_, side_, height);
        const Bin columns = Bin::OfPsRoi(box.left, box.right, scale_, bin % side_, side_, width);
        for (int c = 0; c < outputs_; ++c) {
          const float* map = x + maps.index(picture, c * pooled.inner + bin, 0);
          y[pooled.index(r, c, bin)] = Mean(map, width, rows, columns);
        }
      }
    }
  }

  bool Enqueue(Bottoms bottom, Tops top, gpu::LayerQueue& queue) override {
    EnqueuePooling(bottom, *top[0], queue, scale_, /*position_sensitive=*/true);
    return true;
  }

 private:
  /// A bin that is off the map gives zero.
  static float Mean(const float* map, std::ptrdiff_t width, Bin rows, Bin columns) {
    double sum = 0;
    for (int row = rows.first; row < rows.end; ++row) {
      for (int column = columns.first; column < columns.end; ++column)
        sum += map[row * width + column];
    }
    return static_cast<float>(sum / std::max(rows.size() * columns.size(), 1));
  }

  int outputs_;
  int side_;
  float scale_;
};

}  // namespace

void Register(Registry& registry) { registry.Add<PsroiPooling>("PSROIPooling"); }

}  // namespace infer::layers::psroi_pooling
