#include <algorithm>
#include <cstddef>
#include <limits>
#include <vector>

#include "layers/common/axis_split.hpp"
#include "layers/common/fields.hpp"
#include "layers/common/regions.hpp"
#include "src/onnx/builder.hpp"

namespace infer::layers::roi_pooling {
namespace {

/// Fast R-CNN's layer: cuts each region into a grid of bins, and takes the maximum of each.
class RoiPooling final : public RegionPooling, public onnx::Exportable {
 public:
  explicit RoiPooling(const Params& layer) {
    const Params params = layer.block("roi_pooling_param");
    rows_ = ReadAtLeast(params, "pooled_h", 1);
    columns_ = ReadAtLeast(params, "pooled_w", 1);
    scale_ = ReadPositive(params, "spatial_scale", 1);
    pad_ratio_ = params.get("pad_ratio", 0.0F);  // Cascade R-CNN's.
  }

  void Reshape(Bottoms bottom, Tops top) override {
    const int regions = CountRegions(bottom);
    top[0]->Reshape(regions, bottom[0]->channels(), rows_, columns_);
  }

  void Forward_cpu(Bottoms bottom, Tops top) override {
    const Blob& maps = *bottom[0];
    PutChannelsLast(maps, cells_);
    const auto pooled = AxisSplit::Of(*top[0], 1);
    float* y = top[0]->mutable_cpu_data();
    for (int r = 0; r < pooled.outer; ++r) {
      const auto [picture, region] = ReadRegion(bottom, r);
      const Box box = region.Padded(pad_ratio_);
      for (int bin = 0; bin < pooled.inner; ++bin) {
        FindMaxima(maps, picture,
                   Bin::OfRoi(box.top, box.bottom, scale_, bin / columns_, rows_, maps.height()),
                   Bin::OfRoi(box.left, box.right, scale_, bin % columns_, columns_, maps.width()));
        for (int c = 0; c < pooled.middle; ++c) y[pooled.index(r, c, bin)] = maxima_[c];
      }
    }
  }

  bool Enqueue(Bottoms bottom, Tops top, gpu::LayerQueue& queue) override {
    EnqueuePooling(bottom, *top[0], queue, scale_, /*position_sensitive=*/false, pad_ratio_);
    return true;
  }

  void Export(onnx::Builder& onnx, BottomTensors bottom, TopTensors top) const override {
    onnx::Value regions = onnx.Use(bottom[1].Reshaped({top[0].shape()[0], 5}));
    if (pad_ratio_ != 0) {
      const onnx::Value low = Part(regions, 1, 1, 3);
      const onnx::Value high = Part(regions, 1, 3, 5);
      const onnx::Value margin = (high - low + 1.0F) * pad_ratio_;
      regions = onnx::Concat({Part(regions, 1, 0, 1), low - margin, high + margin}, 1);
    }
    top[0] = onnx.Result(
        onnx::Op("MaxRoiPool", {onnx.Use(bottom[0]), regions},
                 {{"pooled_shape", onnx::Ints{rows_, columns_}}, {"spatial_scale", scale_}}),
        top[0].shape());
  }

 private:
  /// A bin that is off the map gives zeros.
  void FindMaxima(const Blob& maps, std::ptrdiff_t picture, Bin rows, Bin columns) {
    const bool empty = rows.size() == 0 || columns.size() == 0;
    const int channels = maps.channels();
    maxima_.assign(channels, empty ? 0 : std::numeric_limits<float>::lowest());
    for (int row = rows.first; row < rows.end; ++row) {
      const std::ptrdiff_t start = (picture * maps.height() + row) * maps.width();
      for (int column = columns.first; column < columns.end; ++column) {
        const float* cell = cells_.data() + (start + column) * channels;
        for (int c = 0; c < channels; ++c) maxima_[c] = std::max(maxima_[c], cell[c]);
      }
    }
  }

  int rows_;
  int columns_;
  float scale_;
  float pad_ratio_;
  std::vector<float> cells_;
  std::vector<float> maxima_;  // Of one bin, for each channel.
};

}  // namespace

void Register(Registry& registry) { registry.Add<RoiPooling>("ROIPooling"); }

}  // namespace infer::layers::roi_pooling
