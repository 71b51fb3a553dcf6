#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

#include "layers/common/axis_split.hpp"
#include "layers/common/boxes.hpp"
#include "layers/common/builtin.hpp"
#include "src/core/joined.hpp"
#include "src/gpu/layer_queue.hpp"

namespace infer::layers {

/// What the layers that cut regions out of maps share. The first bottom is a batch of feature maps,
/// and each row of the second is a region: the index of a picture, and a box of whole pixels within
/// it.
class RegionPooling : public Builtin {
 public:
  Arity arity() const override { return {.min_bottoms = 2}; }

 protected:
  struct Region {
    int picture;
    Box box;
  };

  using Bin = internal::Bin;

  /// Checks the bottoms' shapes.
  static int CountRegions(Bottoms bottom) {
    if (bottom[0]->num_axes() != 4) {
      throw Error(fmt::format("the feature maps must have 4 axes, but have shape {}",
                              Dimensions(bottom[0]->shape())));
    }
    if (bottom[1]->num_axes() < 2 || bottom[1]->count(1) != kRow) {
      throw Error(
          fmt::format("each region must be a row of 5 values (picture, left, top, right, bottom), "
                      "but the regions have shape {}",
                      Dimensions(bottom[1]->shape())));
    }
    return bottom[1]->shape(0);
  }

  static Region ReadRegion(Bottoms bottom, int index) {
    const auto row = bottom[1]->cpu_span().subspan(kRow * index, kRow);
    if (!std::ranges::all_of(row, [](float value) { return std::isfinite(value); })) {
      throw Error(fmt::format("region {} is not finite: {}", index, internal::Joined(row)));
    }
    const double picture = std::trunc(row[0]);
    if (picture < 0 || picture >= bottom[0]->num()) {
      throw Error(fmt::format("region {} is in picture {}, but the batch holds {}", index, row[0],
                              bottom[0]->num()));
    }
    return {static_cast<int>(picture), {row[1], row[2], row[3], row[4]}};
  }

  /// A region has few cells and many channels, so only a loop over the channels fills vectors.
  static void PutChannelsLast(const Blob& maps, std::vector<float>& cells) {
    const auto from = AxisSplit::Of(maps, 1);
    const float* x = maps.cpu_data();
    cells.resize(maps.count());
    auto next = cells.begin();
    for (int n = 0; n < from.outer; ++n) {
      for (int cell = 0; cell < from.inner; ++cell) {
        for (int c = 0; c < from.middle; ++c) *next++ = x[from.index(n, c, cell)];
      }
    }
  }

  /// The top's shape gives the grid of bins.
  static void EnqueuePooling(Bottoms bottom, Blob& top, gpu::LayerQueue& queue, float scale,
                             bool position_sensitive, float pad_ratio = 0) {
    const auto map = [](const Blob& blob) {
      return gpu::Map{blob.height(), blob.width(), blob.channels()};
    };
    int* fault = queue.Scratch<int>(1);
    queue.stream().Fill(fault, 0, sizeof *fault);
    queue.Launch(gpu::RegionPoolKernel{top.count(), position_sensitive, bottom[0]->num(),
                                       map(*bottom[0]), map(top), scale, pad_ratio,
                                       bottom[0]->gpu_data(), bottom[1]->gpu_data(),
                                       gpu::LayerQueue::Output(top), fault});
    if (queue.Download(fault, 1)[0] == 0) return;
    for (int region = 0; region < top.num(); ++region) ReadRegion(bottom, region);  // One throws.
  }

 private:
  static constexpr std::ptrdiff_t kRow = 5;
};

}  // namespace infer::layers
