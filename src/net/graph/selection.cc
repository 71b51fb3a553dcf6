#include "src/net/graph/selection.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <string_view>
#include <utility>

#include "src/core/errors.hpp"
#include "src/format/prototxt.hpp"
#include "src/net/graph/registry.hpp"

namespace infer::internal {
namespace {

using format::LayerSpec;
using format::Model;
using Names = std::set<std::string_view>;

/// Caffe's Split, Flatten and Reshape give tops that are their bottom's memory.
class Aliases {
 public:
  explicit Aliases(const Model& model) {
    for (const LayerSpec& layer : model.layers) {
      const bool aliases =
          layer.type == "Split" || layer.type == "Flatten" || layer.type == "Reshape";
      if (!aliases || layer.bottoms.empty()) continue;
      for (const std::string& top : layer.tops) owners_.emplace(top, OwnerOf(layer.bottoms[0]));
    }
  }

  /// The first blob that has the same memory.
  std::string_view OwnerOf(std::string_view blob) const {
    const auto found = owners_.find(blob);
    return found != owners_.end() ? found->second : blob;
  }

 private:
  std::map<std::string_view, std::string_view> owners_;
};

std::vector<std::string> TopsOf(std::span<const LayerSpec> layers) {
  std::vector<std::string> tops;
  for (const LayerSpec& layer : layers)
    tops.insert(tops.end(), layer.tops.begin(), layer.tops.end());
  return tops;
}

bool IsShapedSource(const LayerSpec& layer, const std::map<std::string, Shape>& shapes) {
  const auto shaped = [&](const std::string& top) { return shapes.contains(top); };
  return layer.bottoms.empty() && std::ranges::any_of(layer.tops, shaped);
}

void RequireBlobs(const Model& model, const std::vector<std::string>& blobs) {
  const std::vector<std::string> tops = TopsOf(model.layers);
  const Names known(tops.begin(), tops.end());
  for (const std::string& blob : blobs) {
    if (known.contains(blob)) continue;
    const auto layer = std::ranges::find(model.layers, blob, &LayerSpec::name);
    const std::string hint =
        layer != model.layers.end() && !layer->tops.empty()
            ? fmt::format("; the layer of that name makes {}", QuotedList(layer->tops))
            : DidYouMean(blob, tops);
    throw LocatedError(model.origin,
                       fmt::format(R"(there is no blob "{}" to run until{})", blob, hint));
  }
}

}  // namespace

std::vector<bool> NeededLayers(const Model& model, std::span<const std::string> blobs) {
  const Aliases aliases(model);
  Names wanted(blobs.begin(), blobs.end());
  Names read_memories;  // An in-place layer changes these for its later readers under any name.
  Names names;          // Layers of one name get their weights in order, so the earlier ones stay.
  std::vector<bool> needed(model.layers.size());
  for (std::size_t i = needed.size(); i-- > 0;) {
    const LayerSpec& layer = model.layers[i];
    const Names bottoms(layer.bottoms.begin(), layer.bottoms.end());
    const auto is_used = [&](const std::string& top) {
      return wanted.contains(top) ||
             (bottoms.contains(top) && read_memories.contains(aliases.OwnerOf(top)));
    };
    needed[i] = names.contains(layer.name) || std::ranges::any_of(layer.tops, is_used);
    if (!needed[i]) continue;
    if (!layer.name.empty()) names.insert(layer.name);
    for (const std::string_view bottom : bottoms) {
      wanted.insert(bottom);
      read_memories.insert(aliases.OwnerOf(bottom));
    }
  }
  return needed;
}

void KeepUntil(Model& model, const std::vector<std::string>& blobs) {
  RequireBlobs(model, blobs);
  const std::vector<bool> needed = NeededLayers(model, blobs);
  std::set<std::string> left_out;
  std::vector<LayerSpec> kept;
  for (std::size_t i = needed.size(); i-- > 0;) {
    LayerSpec& layer = model.layers[i];
    if (needed[i]) {
      layer.namesake_left_out = left_out.erase(layer.name) > 0;
      kept.push_back(std::move(layer));
    } else {
      left_out.insert(layer.name);
    }
  }
  std::ranges::reverse(kept);
  model.layers = std::move(kept);
  model.outputs = blobs;
}

void IncludeShapedSources(Model& model, const std::map<std::string, Shape>& shapes) {
  std::set<std::string> made;
  for (const LayerSpec& layer : model.layers) {
    if (layer.bottoms.empty()) made.insert(layer.tops.begin(), layer.tops.end());
  }
  const auto is_made = [&](const std::string& top) { return made.contains(top); };
  for (const auto& [layer, for_training] : model.excluded) {
    if (!IsShapedSource(layer, shapes) || std::ranges::any_of(layer.tops, is_made)) continue;
    made.insert(layer.tops.begin(), layer.tops.end());
    model.layers.insert(model.layers.begin(), layer);
  }
}

void RetypeShapedSources(Model& model, const std::vector<LayerFactory>& factories,
                         const std::map<std::string, Shape>& shapes) {
  for (std::size_t i = 0; i < model.layers.size(); ++i) {
    LayerSpec& layer = model.layers[i];
    const bool unknown = !factories[i] || (layer.type == "Python" && IsBuiltin(factories[i]));
    if (!unknown || !IsShapedSource(layer, shapes)) continue;
    const std::shared_ptr<ParamsBlock> block = layer.block->Copy(layer.block->subject);
    for (const ParamsField& field : block->fields) {
      if (!field.taken) ViewOf(block).Ignore({field.name});
    }
    layer.block = block;
    layer.type = "Data";
  }
}

std::string FeedingAdvice(const LayerSpec& source) {
  return fmt::format(
      R"(to feed "{0}" yourself, give its shape with -shape {0}=N,C,H,W, or in NetOptions::input_shapes)",
      source.tops.at(0));
}

std::string WhyMissing(const Model& model, const LayerSpec& reader, const std::string& bottom) {
  for (const auto& [layer, for_training] : model.excluded) {
    if (!layer.HasTop(bottom) || std::ranges::count(layer.bottoms, bottom) > 0) continue;
    return fmt::format(R"("{}" comes from layer "{}" ({}) on line {}, which {}{})", bottom,
                       layer.name, layer.type, layer.block->line,
                       for_training ? "exists only in the TRAIN phase"
                                    : "its rules leave out at this -level and -stage",
                       layer.bottoms.empty() ? "; " + FeedingAdvice(layer) : "");
  }
  return fmt::format(R"(no earlier layer has the top "{}"{})", bottom,
                     DidYouMean(bottom, TopsOf({model.layers.data(), &reader})));
}

}  // namespace infer::internal
