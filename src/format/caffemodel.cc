#include "src/format/caffemodel.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "infer/error.hpp"
#include "src/core/limits.hpp"
#include "src/format/blob_proto.hpp"
#include "src/format/hdf5.hpp"
#include "src/format/lazy_file.hpp"
#include "src/format/schema.hpp"
#include "src/format/wire.hpp"
#include "src/format/wrong_file.hpp"

namespace infer::format {
namespace {

/// Where a generation of the format keeps a layer's name and blobs.
struct FieldNumbers {
  int name;
  int blobs;
};

constexpr FieldNumbers kCurrent{schema::layer::kName, schema::layer::kBlobs};
constexpr FieldNumbers kV1{schema::v1_layer::kName, schema::v1_layer::kBlobs};
constexpr FieldNumbers kV0{schema::v0_layer::kName, schema::v0_layer::kBlobs};

using schema::net::kLayer;
using schema::net::kV1Layer;
using schema::v1_layer::kV0Layer;

void ReadLayer(std::string_view message, const FieldNumbers& numbers, StoredLayer& layer) {
  for (WireReader reader(message); const auto field = reader.Next();) {
    if (field->type != WireField::Type::kBytes) continue;
    if (field->number == numbers.name) layer.name = field->bytes;
    if (field->number == numbers.blobs) layer.blobs.push_back(field->bytes);
    if (&numbers == &kV1 && field->number == kV0Layer) ReadLayer(field->bytes, kV0, layer);
    if (layer.blobs.size() > limits::kWeightsInLayer)
      throw Error(
          fmt::format("a layer exceeds the limit of {} blobs of weights", limits::kWeightsInLayer));
  }
}

std::vector<StoredLayer> ReadLayers(std::string_view bytes) {
  std::vector<StoredLayer> layers;
  bool any_layer = false;
  for (WireReader reader(bytes); const auto field = reader.Next();) {
    if (field->type != WireField::Type::kBytes) continue;
    if (field->number != kLayer && field->number != kV1Layer) continue;
    any_layer = true;
    StoredLayer layer;
    ReadLayer(field->bytes, field->number == kV1Layer ? kV1 : kCurrent, layer);
    if (!layer.blobs.empty()) layers.push_back(std::move(layer));
    if (layers.size() > limits::kLayers)
      throw Error(fmt::format("the file exceeds the limit of {} layers", limits::kLayers));
  }
  if (!any_layer) throw Error("the file has no layers, so it is not a caffemodel");
  return layers;
}

/// Calls `skim(field)` for each long field of `message`, and fetches all others, and those for
/// which it returns false.
template <class SkimField>
void SkimMessage(LazyFile& file, std::string_view message, const SkimField& skim) {
  constexpr std::size_t kLongestHeader = 20;  // Two varints.
  constexpr std::size_t kLong = 16 << 10;
  for (WireReader reader(message); !reader.done();) {
    file.Fetch(reader.rest().substr(0, kLongestHeader));
    const WireField field = reader.Next().value_or(WireField{});
    if (field.bytes.size() < kLong || !skim(field)) file.Fetch(field.bytes);
  }
}

void SkimBlob(LazyFile& file, std::string_view message) {
  SkimMessage(file, message,
              [](const WireField& field) { return field.number == schema::blob::kData; });
  if (StoredBlob(message).floats().empty()) file.Fetch(message);
}

void SkimLayer(LazyFile& file, std::string_view message, const FieldNumbers& numbers) {
  SkimMessage(file, message, [&](const WireField& field) {
    const bool holds_v0 = &numbers == &kV1 && field.number == kV0Layer;
    if (holds_v0) SkimLayer(file, field.bytes, kV0);
    if (field.number == numbers.blobs) SkimBlob(file, field.bytes);
    return holds_v0 || field.number == numbers.blobs;
  });
}

bool IsText(std::string_view bytes) {
  return std::ranges::none_of(bytes.substr(0, 4096), [](unsigned char c) {
    return c < ' ' && c != '\n' && c != '\r' && c != '\t';
  });
}

}  // namespace

std::vector<StoredLayer> ParseCaffemodel(std::string_view bytes) {
  RejectFailedDownload(bytes);
  RejectOtherFormats(bytes);
  try {
    return ReadLayers(bytes);
  } catch (const Error&) {
    if (!IsText(bytes)) throw;
    throw Error("this is text, not a caffemodel. Are the model and the weights swapped?");
  }
}

void Skim(LazyFile& file) {
  file.Fetch(file.bytes().substr(0, 4096));  // By which other kinds of file are known.
  if (IsHdf5(file.bytes())) return file.Fetch(file.bytes());
  try {
    SkimMessage(file, file.bytes(), [&](const WireField& field) {
      if (field.number != kLayer && field.number != kV1Layer) return false;
      SkimLayer(file, field.bytes, field.number == kV1Layer ? kV1 : kCurrent);
      return true;
    });
  } catch (const Error&) {
    file.Fetch(file.bytes());  // The parser will say what is wrong, and where.
  }
}

bool IsCaffemodel(std::string_view bytes) {
  try {
    return !ReadLayers(bytes).empty();
  } catch (const Error&) {
    return false;
  }
}

}  // namespace infer::format
