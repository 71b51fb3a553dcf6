#include "src/net/weights/weight_store.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "src/core/errors.hpp"
#include "src/core/layer_state.hpp"
#include "src/core/shape.hpp"
#include "src/net/weights/filler.hpp"
#include "src/net/weights/matching.hpp"

namespace infer::internal {
namespace {

/// Whether the prototxt alone says what the layer's weights are.
bool HasFrozenFiller(const format::LayerSpec& spec, const Layer& layer) {
  const std::vector<Params>& fillers = StateOf(layer).fillers;
  if (fillers.empty() || std::ranges::any_of(fillers, IsRandom)) return false;
  const std::string type = FillerType(fillers[0]);
  return type == "bilinear" ||
         (type == "constant" && !spec.weights.empty() && spec.weights[0].frozen);
}

}  // namespace

bool LayerWeights::IsGiven() const {
  return given || std::ranges::all_of(weights, &Weight::loaded) ||
         std::ranges::any_of(weights, &Weight::written);
}

void WeightStore::AddLayer(const format::LayerSpec& spec, const Layer& layer) {
  LayerWeights own{.spec = &spec, .layer = &layer, .given = HasFrozenFiller(spec, layer)};
  for (std::size_t i = 0; i < layer.blobs().size(); ++i) {
    Blob& blob = *layer.blobs()[i];
    Weight& weight = AddWeight(i < spec.weights.size() ? spec.weights[i] : format::WeightSpec{},
                               blob, StateOf(layer).fillers[i]);
    own.weights.push_back(by_blob_[&blob] = &weight);
  }
  layers_.push_back(std::move(own));
}

Weight& WeightStore::AddWeight(const format::WeightSpec& spec, Blob& blob, const Params& filler) {
  if (const auto shared = by_share_name_.find(spec.share_name); shared != by_share_name_.end()) {
    const Shape& shape = shared->second->shape();
    if (spec.permissive ? CheckedCount(shape) != blob.count() : shape != blob.shape()) {
      throw Error(fmt::format(R"(the shared param "{}" has shape {}, but this layer needs {})",
                              spec.share_name, Dimensions(shape), Dimensions(blob.shape())));
    }
    ShareStorage(shared->second->blob(), blob);
    return *shared->second;
  }
  const std::size_t seed = weights_.size();
  Weight& weight = weights_.emplace_back(blob, actor_, device_);
  if (!spec.share_name.empty()) by_share_name_[spec.share_name] = &weight;
  if (use_fillers_ && IsRandom(filler)) {
    weight.OverwriteLazily([&filler, &blob, seed](std::span<float> values) {
      FillRandom(filler, blob.shape(), seed, values);
    });
  }
  return weight;
}

void WeightStore::NoteFile(std::string origin, std::vector<std::string> unused) {
  last_file_ = std::move(origin);
  unused_in_last_file_ = std::move(unused);
}

void WeightStore::FillMissing(const std::function<void(const Shape&, std::span<float>)>& fill) {
  for (const LayerWeights& layer : layers_) {
    if (layer.IsGiven()) continue;
    for (Weight* weight : layer.weights) {
      if (weight->loaded()) continue;
      weight->Overwrite([&](std::span<float> values) { fill(weight->shape(), values); });
      weight->set_loaded(true);
    }
  }
}

void WeightStore::ShareFrom(WeightStore& source) {
  source.Freeze();
  for (std::size_t i = 0; i < weights_.size(); ++i) {
    weights_[i].ShareFrom(source.weights_.at(i));
    weights_[i].set_loaded(source.weights_[i].loaded());
  }
  for (std::size_t i = 0; i < layers_.size(); ++i) layers_[i].given = source.layers_[i].IsGiven();
  NoteFile(source.last_file_, source.unused_in_last_file_);
}

void WeightStore::ShareByName(WeightStore& source) {
  LayerMatcher matcher(layers_);
  std::vector<std::pair<Weight*, const Weight*>> pairs;
  for (const LayerWeights& from : source.layers_) {
    if (from.weights.empty()) continue;
    const LayerWeights* to = matcher.Next(from.spec->name);
    if (to == nullptr || !(from.IsGiven() || source.use_fillers_)) continue;
    if (!std::ranges::equal(from.weights, to->weights, ShapesMatch, &Weight::shape,
                            &Weight::shape)) {
      throw Error(fmt::format(R"(the weights of layer "{}" do not have the shapes that {} needs)",
                              from.spec->name, to->spec->location));
    }
    for (std::size_t i = 0; i < from.weights.size(); ++i)
      pairs.emplace_back(to->weights[i], from.weights[i]);
  }
  source.Freeze();
  ++version_;
  for (const auto& [to, from] : pairs) {
    to->ShareFrom(*from);
    to->set_loaded(true);
  }
}

std::vector<std::string> WeightStore::Missing(std::size_t first, std::size_t end) const {
  std::vector<std::string> missing;
  for (const LayerWeights& weights : std::span(layers_).subspan(first, end - first)) {
    if (!weights.IsGiven()) missing.push_back(weights.spec->name);
  }
  return missing;
}

void WeightStore::RequireGiven(std::size_t first, std::size_t end) const {
  if (use_fillers_) return;
  const std::span layers = std::span(layers_).subspan(first, end - first);
  const auto lacking = std::ranges::find_if_not(layers, &LayerWeights::IsGiven);
  if (lacking == layers.end()) return;
  if (last_file_.empty()) {
    throw LocatedError(lacking->spec->location, "it needs weights, but no caffemodel was loaded");
  }
  const std::vector<std::string> missing = Missing(first, end);
  std::string message = fmt::format("{} has no weights for layer{} {}", last_file_,
                                    missing.size() > 1 ? "s" : "", QuotedList(missing));
  if (!unused_in_last_file_.empty()) {
    message += fmt::format("; it has unused weights for {}. {}", QuotedList(unused_in_last_file_),
                           missing.size() > 1 ? "Were the layers renamed, or is this another model?"
                                              : "Was the layer renamed?");
  }
  throw Error(message);
}

unsigned WeightStore::Freeze() {
  for (Weight& weight : weights_) version_ += weight.Freeze() ? 1 : 0;
  return version_;
}

std::shared_ptr<plan::Constant> WeightStore::constant(const Blob& blob) const {
  const auto found = by_blob_.find(&blob);
  return found != by_blob_.end() ? found->second->constant() : nullptr;
}

std::size_t WeightStore::parameter_count() const {
  std::size_t count = 0;
  for (const Weight& weight : weights_) count += CheckedCount(weight.shape());
  return count;
}

}  // namespace infer::internal
