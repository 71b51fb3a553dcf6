#include "src/net/weight_store.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "layers/common/builtin.hpp"
#include "src/core/errors.hpp"
#include "src/core/shape.hpp"
#include "src/format/blob_proto.hpp"
#include "src/format/caffemodel.hpp"
#include "src/format/hdf5.hpp"
#include "src/format/read_values.hpp"
#include "src/format/wire_writer.hpp"
#include "src/net/filler.hpp"
#include "src/os/draft_file.hpp"

namespace infer::internal {
namespace {

Shape WithoutOnes(Shape shape) {
  std::erase(shape, 1);
  return shape;
}

/// Whether weights that were stored with one shape mean the same in another. Old files have four
/// axes for everything, and forks differ in where they put the ones around a value for each
/// channel. But between shapes of one rank, the place of a 1 tells a 1x7 kernel from a 7x1.
bool Fits(const Shape& stored, const Shape& needed) {
  if (WithoutOnes(stored) != WithoutOnes(needed)) return false;
  if (stored.size() != needed.size() || stored == needed) return true;
  if (needed.size() != 4 || needed[2] != 1 || needed[3] != 1) return false;
  const bool old_matrix = stored[0] == 1 && stored[1] == 1;
  return needed[0] == 1 || old_matrix;
}

/// Whether the prototxt alone says what the layer's weights are.
bool HasFrozenFiller(const format::LayerSpec& spec, const Layer& layer) {
  const std::vector<Filler>& fillers = Access::state(layer).fillers;
  if (fillers.empty() || std::ranges::any_of(fillers, IsRandom, &Filler::params)) return false;
  const std::string type = FillerType(fillers[0].params);
  return type == "bilinear" ||
         (type == "constant" && !spec.weights.empty() && spec.weights[0].frozen);
}

/// The file's blob for each of the layer's weights. Only a shared weight may have none.
std::vector<std::optional<format::StoredBlob>> MatchBlobs(const format::StoredLayer& stored,
                                                          const format::LayerSpec& spec,
                                                          const Layer& layer) {
  std::vector<std::optional<format::StoredBlob>> blobs;
  std::vector<int> counts;
  for (const std::string_view message : stored.blobs) {
    const auto& blob = blobs.emplace_back(
        message.empty() ? std::nullopt : std::optional(format::StoredBlob(message)));
    counts.push_back(blob ? CheckedCount(blob->shape()) : 0);
  }
  if (const auto* builtin = dynamic_cast<const layers::Builtin*>(&layer)) {
    std::ranges::rotate(
        blobs, blobs.begin() + static_cast<std::ptrdiff_t>(builtin->FirstStoredWeight(counts)));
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
    if (!blob || Fits(blob->shape(), layer.blobs()[i]->shape())) continue;
    throw Error(fmt::format("blob {} has shape {} in the file, but the prototxt needs {}", i,
                            Dimensions(blob->shape()), Dimensions(layer.blobs()[i]->shape())));
  }
  return blobs;
}

}  // namespace

/// Layers of one name take the layers of that name in order; the last takes any further.
class WeightStore::Takers {
 public:
  explicit Takers(const std::vector<LayerWeights>& layers) {
    for (const LayerWeights& weights : layers) {
      auto& queue = queues_[weights.spec->name];
      if (!queue.empty() && queue.back()->held.empty()) queue.pop_back();
      if (queue.empty() || !weights.held.empty()) queue.push_back(&weights);
    }
  }

  /// Null if no layer has that name.
  const LayerWeights* Next(std::string_view name) {
    const auto queue = queues_.find(name);
    if (queue == queues_.end()) return nullptr;
    const LayerWeights* taker = queue->second.front();
    if (queue->second.size() > 1) queue->second.pop_front();
    return taker;
  }

 private:
  std::map<std::string_view, std::deque<const LayerWeights*>> queues_;
};

bool WeightStore::LayerWeights::IsGiven() const {
  return given || std::ranges::all_of(held, &Held::loaded) ||
         std::ranges::any_of(held, [](const Held* one) { return one->weight.written(); });
}

void WeightStore::AddLayer(const format::LayerSpec& spec, const Layer& layer) {
  LayerWeights weights{.spec = &spec, .layer = &layer, .given = HasFrozenFiller(spec, layer)};
  for (std::size_t i = 0; i < layer.blobs().size(); ++i) {
    Blob& blob = *layer.blobs()[i];
    const std::size_t known = held_.size();
    Held& held = Hold(i < spec.weights.size() ? spec.weights[i] : format::WeightSpec{}, blob,
                      dynamic_cast<const layers::Builtin*>(&layer) != nullptr);
    weights.held.push_back(by_blob_[&blob] = &held);
    if (held_.size() == known) continue;
    const Filler& filler = Access::state(layer).fillers[i];
    if (runtime_.options().use_fillers && IsRandom(filler.params)) {
      held.weight.OverwriteLazily([&filler, &blob, known](std::span<float> values) {
        FillRandom(filler.params, blob.shape(), known, values);
      });
    } else if (Access::state(layer).fills_later && !GivesZeros(filler)) {
      held.weight.OverwriteLazily(
          [&filler, &blob](std::span<float> values) { FillFixed(filler, blob.shape(), values); });
    }
  }
  layers_.push_back(std::move(weights));
}

WeightStore::Held& WeightStore::Hold(const format::WeightSpec& spec, Blob& blob, bool builtin) {
  const auto shared = by_share_name_.find(spec.share_name);
  if (shared == by_share_name_.end()) {
    Held& held = held_.emplace_back(blob, runtime_, builtin);
    if (!spec.share_name.empty()) by_share_name_[spec.share_name] = &held;
    return held;
  }
  const Shape& shape = shared->second->weight.shape();
  if (spec.permissive ? CheckedCount(shape) != blob.count() : shape != blob.shape()) {
    throw Error(fmt::format(R"(the shared param "{}" has shape {}, but this layer needs {})",
                            spec.share_name, Dimensions(shape), Dimensions(blob.shape())));
  }
  shared->second->weight.AddAlias(blob);
  return *shared->second;
}

void WeightStore::Load(std::string_view bytes, const std::string& origin) {
  Load(bytes, origin, nullptr);
}

void WeightStore::Load(const std::filesystem::path& file) {
  format::LazyFile lazy(file);
  At(file.string(), [&] { format::Skim(lazy); });
  Load(lazy.bytes(), file.string(), &lazy);
}

void WeightStore::Load(std::string_view bytes, const std::string& origin,
                       const format::LazyFile* file) {
  if (format::IsHdf5(bytes))
    return Load(At(origin, [&] { return format::CaffemodelFromHdf5(bytes); }), origin);

  Takers takers(layers_);
  std::vector<Held*> targets;
  std::vector<format::StoredBlob> sources;
  std::vector<std::string> unused;
  for (const auto& stored : At(origin, [&] { return format::ParseCaffemodel(bytes); })) {
    const LayerWeights* taker = takers.Next(stored.name);
    if (taker == nullptr) {
      unused.push_back(stored.name);
      continue;
    }
    const auto blobs = At(fmt::format(R"({}: layer "{}")", origin, stored.name),
                          [&] { return MatchBlobs(stored, *taker->spec, *taker->layer); });
    for (std::size_t i = 0; i < blobs.size(); ++i) {
      if (const auto& blob = blobs[i]) {
        targets.push_back(taker->held[i]);
        sources.push_back(*blob);
      }
    }
  }

  // Reading may fail and memory may run out, so all that comes before any weight changes.
  std::vector<std::shared_ptr<float>> values =
      At(origin, [&] { return format::ReadValues(sources, file, runtime_.pool()); });
  for (Held* target : targets) target->weight.PrepareAssign();
  for (std::size_t i = 0; i < targets.size(); ++i) {
    targets[i]->weight.Assign(std::move(values[i]));
    targets[i]->loaded = true;
  }
  last_file_ = origin;
  unused_in_last_file_ = std::move(unused);
}

void WeightStore::FillMissing(const std::function<void(const Shape&, std::span<float>)>& fill) {
  for (const LayerWeights& weights : layers_) {
    if (weights.IsGiven()) continue;
    for (Held* held : weights.held) {
      if (std::exchange(held->loaded, true)) continue;
      held->weight.Overwrite([&](std::span<float> values) { fill(held->weight.shape(), values); });
    }
  }
}

void WeightStore::ShareFrom(WeightStore& source) {
  source.Settle();
  for (std::size_t i = 0; i < held_.size(); ++i) {
    held_[i].weight.ShareFrom(source.held_.at(i).weight);
    held_[i].loaded = source.held_[i].loaded;
  }
  for (std::size_t i = 0; i < layers_.size(); ++i) layers_[i].given = source.layers_[i].IsGiven();
  last_file_ = source.last_file_;
  unused_in_last_file_ = source.unused_in_last_file_;
}

void WeightStore::ShareByName(WeightStore& source) {
  Takers takers(layers_);
  std::vector<std::pair<Held*, Held*>> pairs;
  for (const LayerWeights& giver : source.layers_) {
    if (giver.held.empty()) continue;
    const LayerWeights* taker = takers.Next(giver.spec->name);
    if (taker == nullptr || !(giver.IsGiven() || source.runtime_.options().use_fillers)) continue;
    if (!std::ranges::equal(giver.held, taker->held, [](const Held* a, const Held* b) {
          return Fits(a->weight.shape(), b->weight.shape());
        })) {
      throw Error(fmt::format(R"(the weights of layer "{}" do not have the shapes that {} needs)",
                              giver.spec->name, taker->spec->location));
    }
    for (std::size_t i = 0; i < giver.held.size(); ++i)
      pairs.emplace_back(taker->held[i], giver.held[i]);
  }
  source.Settle();
  ++version_;
  for (const auto& [to, from] : pairs) {
    to->weight.ShareFrom(from->weight);
    to->loaded = true;
  }
}

void WeightStore::Save(const std::string& net_name, const std::filesystem::path& file) {
  using format::Field;
  namespace schema = format::schema;
  RequireGiven(0, layers_.size());
  Settle();
  os::DraftFile draft(file);
  draft.Write(Field(schema::net::kName, net_name));
  for (const LayerWeights& weights : layers_) {
    const format::LayerSpec& spec = *weights.spec;
    std::string layer =
        Field(schema::layer::kName, spec.name) + Field(schema::layer::kType, spec.type);
    for (const std::string& bottom : spec.bottoms) layer += Field(schema::layer::kBottom, bottom);
    for (const std::string& top : spec.tops) layer += Field(schema::layer::kTop, top);
    for (const Blob* blob : weights.layer->blobs()) {
      const plan::Constant::Floats values = constant(*blob)->values();
      const std::span floats(values.get(), blob->count());
      layer += Field(schema::layer::kBlobs, format::BlobProto(std::span(blob->shape()), floats));
    }
    draft.Write(Field(schema::net::kLayer, layer));
  }
  draft.Publish();
}

std::vector<std::string> WeightStore::Missing(std::size_t first, std::size_t end) const {
  std::vector<std::string> missing;
  for (const LayerWeights& weights : std::span(layers_).subspan(first, end - first)) {
    if (!weights.IsGiven()) missing.push_back(weights.spec->name);
  }
  return missing;
}

void WeightStore::RequireGiven(std::size_t first, std::size_t end) const {
  if (runtime_.options().use_fillers) return;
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

unsigned WeightStore::Settle() {
  for (Held& held : held_) version_ += held.weight.Settle() ? 1 : 0;
  return version_;
}

std::shared_ptr<plan::Constant> WeightStore::constant(const Blob& blob) const {
  return by_blob_.at(&blob)->weight.constant();
}

std::size_t WeightStore::parameter_count() const {
  std::size_t count = 0;
  for (const Held& held : held_) count += CheckedCount(held.weight.shape());
  return count;
}

}  // namespace infer::internal
