#include "src/net/weights/weight_files.hpp"

#include <fmt/format.h>

#include <utility>

#include "src/core/errors.hpp"
#include "src/format/hdf5.hpp"
#include "src/format/read_values.hpp"
#include "src/format/wire_writer.hpp"
#include "src/net/weights/matching.hpp"
#include "src/os/draft_file.hpp"

namespace infer::internal {

WeightFile::WeightFile(const std::filesystem::path& file) : origin_(file.string()) {
  format::LazyFile& lazy = file_.emplace(file);
  At(origin_, [&] { format::Skim(lazy); });
  Parse(lazy.bytes());
}

WeightFile::WeightFile(std::string_view bytes, std::string origin) : origin_(std::move(origin)) {
  Parse(bytes);
}

void WeightFile::Parse(std::string_view bytes) {
  At(origin_, [&] {
    if (format::IsHdf5(bytes)) {
      bytes = from_hdf5_ = format::CaffemodelFromHdf5(bytes);
      file_.reset();
    }
    layers_ = format::ParseCaffemodel(bytes);
  });
}

void WeightFile::LoadInto(WeightStore& store, ThreadPool& pool) const {
  LayerMatcher matcher(store.layers(), layers_);
  std::vector<Weight*> targets;
  std::vector<format::StoredBlob> sources;
  std::vector<std::string> unused;
  for (const format::StoredLayer& stored : layers_) {
    const LayerWeights* layer = matcher.Next(stored.name);
    if (layer == nullptr) {
      unused.push_back(stored.name);
      continue;
    }
    const auto blobs = At(fmt::format(R"({}: layer "{}")", origin_, stored.name),
                          [&] { return MatchBlobs(stored, *layer); });
    for (std::size_t i = 0; i < blobs.size(); ++i) {
      if (const auto& blob = blobs[i]) {
        targets.push_back(layer->weights[i]);
        sources.push_back(*blob);
      }
    }
  }

  // Reading may fail and memory may run out, so all that comes before any weight changes.
  std::vector<std::shared_ptr<float>> values =
      At(origin_, [&] { return format::ReadValues(sources, file_ ? &*file_ : nullptr, pool); });
  for (Weight* target : targets) target->PrepareAssign();
  for (std::size_t i = 0; i < targets.size(); ++i) {
    targets[i]->Assign(std::move(values[i]));
    targets[i]->set_loaded(true);
  }
  store.NoteFile(origin_, std::move(unused));
}

void SaveWeights(WeightStore& store, const std::string& net_name,
                 const std::filesystem::path& file) {
  using format::Field;
  namespace schema = format::schema;
  store.RequireGiven(0, store.layers().size());
  store.Freeze();
  os::DraftFile draft(file);
  draft.Write(Field(schema::net::kName, net_name));
  for (const LayerWeights& weights : store.layers()) {
    const format::LayerSpec& spec = *weights.spec;
    std::string layer =
        Field(schema::layer::kName, spec.name) + Field(schema::layer::kType, spec.type);
    for (const std::string& bottom : spec.bottoms) layer += Field(schema::layer::kBottom, bottom);
    for (const std::string& top : spec.tops) layer += Field(schema::layer::kTop, top);
    for (const Blob* blob : weights.layer->blobs()) {
      const plan::Constant::Floats values = store.constant(*blob)->values();
      const std::span floats(values.get(), blob->count());
      layer += Field(schema::layer::kBlobs, format::BlobProto(std::span(blob->shape()), floats));
    }
    draft.Write(Field(schema::net::kLayer, layer));
  }
  draft.Publish();
}

}  // namespace infer::internal
