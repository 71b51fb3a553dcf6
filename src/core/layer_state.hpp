#pragma once

#include <cstddef>
#include <functional>
#include <list>
#include <span>
#include <string>
#include <vector>

#include "infer/layer.hpp"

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

  /// Whether a bottom that was never given a shape is an error.
  bool needs_sized_bottoms = false;

  /// Known once Forward_gpu has been called.
  bool lacks_gpu_forward = false;

  /// Set for Forward_gpu.
  gpu::LayerQueue* queue = nullptr;
};

}  // namespace infer::internal
