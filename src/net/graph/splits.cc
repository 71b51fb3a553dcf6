#include "src/net/graph/splits.hpp"

#include <fmt/format.h>

#include <deque>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "src/core/errors.hpp"
#include "src/format/prototxt.hpp"
#include "src/net/graph/selection.hpp"

namespace infer::internal {
namespace {

using format::LayerSpec;

/// The bottoms that read one top. To Caffe a loss weight is a reader too; here that is null.
using Readers = std::vector<std::string*>;

/// The readers of every top of every layer, in order.
std::deque<Readers> FindReaders(format::Model& model) {
  std::deque<Readers> readers;
  std::map<std::string, Readers*> latest;
  for (LayerSpec& layer : model.layers) {
    for (std::string& bottom : layer.bottoms) {
      const auto top = latest.find(bottom);
      if (top == latest.end()) throw LocatedError(layer.location, WhyMissing(model, layer, bottom));
      top->second->push_back(&bottom);
    }
    std::set<std::string_view> replaceable(layer.bottoms.begin(), layer.bottoms.end());
    for (const std::string& top : layer.tops) {
      if (latest.contains(top) && replaceable.erase(top) == 0)
        throw LocatedError(layer.location, fmt::format(R"(the top "{}" is produced twice)", top));
      const auto index = static_cast<std::size_t>(&top - layer.tops.data());
      const bool weighted = index < layer.loss_weights.size() && layer.loss_weights[index] != 0;
      latest[top] = &readers.emplace_back(weighted ? 1 : 0, nullptr);
    }
  }
  return readers;
}

/// Makes the Split for a top, and points its readers at the Split's tops.
LayerSpec SplitFor(const LayerSpec& layer, std::size_t top, const Readers& readers) {
  LayerSpec split{.name = fmt::format("{}_{}_{}_split", layer.tops[top], layer.name, top),
                  .type = "Split",
                  .bottoms = {layer.tops[top]},
                  .location = layer.location,
                  .block = std::make_shared<ParamsBlock>(),
                  .inserted = true};
  for (std::string* bottom : readers) {
    split.tops.push_back(fmt::format("{}_{}", split.name, split.tops.size()));
    if (bottom != nullptr) *bottom = split.tops.back();
  }
  return split;
}

}  // namespace

format::Model InsertSplits(format::Model model) {
  const std::deque<Readers> all_readers = FindReaders(model);
  auto readers = all_readers.begin();
  std::set<std::string> blobs;
  for (const LayerSpec& layer : model.layers) blobs.insert(layer.tops.begin(), layer.tops.end());
  std::vector<LayerSpec> layers;
  for (const LayerSpec& layer : model.layers) {
    layers.push_back(layer);
    for (std::size_t top = 0; top < layer.tops.size(); ++top, ++readers) {
      if (readers->size() < 2) continue;
      for (const std::string& name : layers.emplace_back(SplitFor(layer, top, *readers)).tops) {
        if (blobs.insert(name).second) continue;
        throw LocatedError(
            layer.location,
            fmt::format(R"(the Split that Caffe inserts after it makes a blob "{}", )"
                        "but that name is taken; rename the layer",
                        name));
      }
    }
  }
  model.layers = std::move(layers);
  return model;
}

format::Model WithoutSplits(format::Model model) {
  std::map<std::string, std::string> sources;
  for (LayerSpec& layer : model.layers) {
    for (std::string& bottom : layer.bottoms) {
      if (const auto source = sources.find(bottom); source != sources.end())
        bottom = source->second;
    }
    if (!layer.inserted) continue;
    for (const std::string& top : layer.tops) sources[top] = layer.bottoms[0];
  }
  std::erase_if(model.layers, [](const LayerSpec& layer) { return layer.inserted; });
  return model;
}

}  // namespace infer::internal
