#include "src/net/weights/matching.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "src/core/layer_state.hpp"
#include "src/core/shape.hpp"
#include "src/format/text.hpp"

namespace infer::internal {
namespace {

Shape WithoutOnes(Shape shape) {
  std::erase(shape, 1);
  return shape;
}

}  // namespace

bool ShapesMatch(const Shape& stored, const Shape& needed) {
  if (WithoutOnes(stored) != WithoutOnes(needed)) return false;
  if (stored.size() != needed.size() || stored == needed) return true;
  if (needed.size() != 4 || needed[2] != 1 || needed[3] != 1) return false;
  const bool old_matrix = stored[0] == 1 && stored[1] == 1;
  return needed[0] == 1 || old_matrix;
}

std::vector<std::optional<format::StoredBlob>> MatchBlobs(const format::StoredLayer& stored,
                                                          const LayerWeights& target) {
  const format::LayerSpec& spec = *target.spec;
  const Layer& layer = *target.layer;
  std::vector<std::optional<format::StoredBlob>> blobs;
  std::vector<int> counts;
  for (const std::string_view message : stored.blobs) {
    const auto& blob = blobs.emplace_back(
        message.empty() ? std::nullopt : std::optional(format::StoredBlob(message)));
    counts.push_back(blob ? CheckedCount(blob->shape()) : 0);
  }
  if (const auto& first = StateOf(layer).first_stored_weight) {
    std::ranges::rotate(blobs, blobs.begin() + static_cast<std::ptrdiff_t>(first(counts)));
  }
  const std::size_t needed = layer.blobs().size();
  blobs.resize(std::max(blobs.size(), needed));
  for (std::size_t i = 0; i < blobs.size(); ++i) {
    const auto& blob = blobs[i];
    const bool shared = i < spec.weights.size() && !spec.weights[i].share_name.empty();
    if (i >= needed || (!blob && !shared)) {
      throw Error(fmt::format("the file has {} blobs of weights, but the prototxt needs {}",
                              std::ranges::count_if(counts, std::identity()), needed));
    }
    if (!blob || ShapesMatch(blob->shape(), layer.blobs()[i]->shape())) continue;
    throw Error(fmt::format("blob {} has shape {} in the file, but the prototxt needs {}", i,
                            Dimensions(blob->shape()), Dimensions(layer.blobs()[i]->shape())));
  }
  return blobs;
}

std::string StoredName(const std::string& name, std::span<const format::StoredLayer> stored) {
  const auto is_stored = [&](const std::string& spelling) {
    return std::ranges::find(stored, spelling, &format::StoredLayer::name) != stored.end();
  };
  const bool ascii = std::ranges::all_of(name, [](unsigned char c) { return c < 0x80; });
  if (ascii || is_stored(name)) return name;
  const std::vector<std::string> readings = format::WesternReadings(name);
  const auto found = std::ranges::find_if(readings, is_stored);
  return found != readings.end() ? *found : name;
}

LayerMatcher::LayerMatcher(const std::vector<LayerWeights>& layers,
                           std::span<const format::StoredLayer> stored) {
  for (const LayerWeights& layer : layers) {
    const std::string name = StoredName(layer.spec->name, stored);
    if (layer.spec->namesake_left_out) incomplete_.insert(name);
    auto& queue = queues_[name];
    if (!queue.empty() && queue.back()->weights.empty()) queue.pop_back();
    if (queue.empty() || !layer.weights.empty()) queue.push_back(&layer);
  }
}

const LayerWeights* LayerMatcher::Next(std::string_view name) {
  const auto queue = queues_.find(name);
  if (queue == queues_.end()) return nullptr;
  const LayerWeights* layer = queue->second.front();
  if (queue->second.size() > 1) {
    queue->second.pop_front();
  } else if (incomplete_.contains(queue->first)) {
    if (layer->weights.empty()) layer = nullptr;
    queues_.erase(queue);
  }
  return layer;
}

}  // namespace infer::internal
