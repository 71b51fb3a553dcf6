#pragma once

#include <cstddef>
#include <functional>
#include <list>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "infer/layer.hpp"
#include "src/core/caffe_fork.hpp"
#include "src/core/pixel_grid.hpp"

namespace infer::gpu {
class LayerQueue;
}  // namespace infer::gpu

namespace infer::internal {

/// The private part of a Layer. It lies apart, since plug-ins have a Layer's size compiled in.
struct LayerState {
  std::string name;
  std::string type;
  std::vector<std::string> bottom_names;
  std::vector<std::string> top_names;
  bool inserted = false;

  // One of each for each weight.
  std::list<Blob> weights;
  std::vector<Blob*> weight_pointers;
  std::vector<Params> fillers;

  /// Given the sizes of a caffemodel's blobs for this layer, says which of them is its first
  /// weight. The others follow round in order. Without it, that is the first blob.
  std::function<std::size_t(std::span<const int> counts)> first_stored_weight;

  /// Set for SetUp. The layer says whether that fork changes its result.
  CaffeFork fork = CaffeFork::kNone;
  bool follows_fork = false;

  /// Set for SetUp.
  std::vector<PixelGrid> bottom_grids;

  /// Where the tops' pixels lie on the first bottom. A layer that keeps the height and the width
  /// need not say.
  std::optional<PixelGrid::Axes> top_grid;

  /// Whether a bottom that was never given a shape is an error.
  bool needs_sized_bottoms = false;

  /// Known once Forward_gpu has been called.
  bool lacks_gpu_forward = false;

  /// Set for Forward_gpu.
  gpu::LayerQueue* queue = nullptr;
};

}  // namespace infer::internal
