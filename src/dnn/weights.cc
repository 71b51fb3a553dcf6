#include "src/dnn/weights.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <span>
#include <utility>

#include "src/core/errors.hpp"
#include "src/core/joined.hpp"
#include "src/core/shape.hpp"
#include "src/core/storage.hpp"
#include "src/format/blob_proto.hpp"
#include "src/format/hdf5.hpp"
#include "src/net/weights/matching.hpp"

namespace infer::dnn_detail {
namespace {

/// As NumPy writes a shape: "(2, 3)" or "(3,)".
std::string ShapeAsTuple(const Shape& shape) {
  return fmt::format("({}{})", internal::Joined(shape), shape.size() == 1 ? "," : "");
}

}  // namespace

Weights::Weights(const Graph& graph, const Source& caffemodel)
    : graph_(graph), origin_(caffemodel.path.empty() ? "<caffemodel>" : caffemodel.path) {
  std::string_view bytes;
  if (caffemodel.bytes != nullptr) {
    bytes = copied_.assign(caffemodel.bytes, caffemodel.size);
  } else if (!caffemodel.path.empty()) {
    bytes = read_.emplace(caffemodel.path).bytes();
  }
  if (bytes.empty()) return;
  internal::At(origin_, [&] {
    if (format::IsHdf5(bytes)) {
      bytes = copied_ = format::CaffemodelFromHdf5(bytes);
      read_.reset();
    }
    stored_ = format::ParseCaffemodel(bytes);
  });
  file_.emplace(bytes, origin_);
}

std::vector<Array> Weights::Stored(std::size_t node) const {
  const std::string& name = graph_.nodes()[node].name;
  // Layers of one name get their weights in order.
  auto earlier =
      std::ranges::count(std::span(graph_.nodes()).first(node), name, &format::LayerSpec::name);
  const std::string stored_name = internal::StoredName(name, stored_);
  const auto layer = std::ranges::find_if(stored_, [&](const format::StoredLayer& each) {
    return each.name == stored_name && earlier-- == 0;
  });
  std::vector<Array> arrays;
  if (layer == stored_.end()) return arrays;
  internal::At(fmt::format(R"({}: layer "{}")", origin_, name), [&] {
    for (const std::string_view message : layer->blobs) {
      if (message.empty()) continue;  // A shared weight, stored with another layer.
      const format::StoredBlob blob(message);
      arrays.push_back({blob.shape(), std::vector<float>(internal::CheckedCount(blob.shape()))});
      blob.CopyTo(arrays.back().values.data());
    }
  });
  return arrays;
}

std::vector<Array> Weights::Of(std::size_t node) const {
  const auto edit = edits_.find(node);
  return edit != edits_.end() ? edit->second : Stored(node);
}

void Weights::Set(std::size_t node, std::vector<Array> arrays) { edits_[node] = std::move(arrays); }

void Weights::ApplyEdit(std::size_t node, const Layer& layer) const {
  const auto edit = edits_.find(node);
  if (edit == edits_.end()) return;
  const std::vector<Array>& given = edit->second;
  const std::vector<Blob*>& blobs = layer.blobs();
  const auto fits = [](const Array& array, const Blob* blob) {
    return std::ssize(array.values) == blob->count();
  };
  if (std::ranges::mismatch(given, blobs, fits).in1 != given.end() ||
      (given.empty() && !blobs.empty())) {
    std::vector<std::string> has;
    std::vector<std::string> needs;
    has.reserve(given.size());
    needs.reserve(blobs.size());
    for (const Array& array : given) has.push_back(ShapeAsTuple(array.shape));
    for (const Blob* blob : blobs) needs.push_back(ShapeAsTuple(blob->shape()));
    throw Error(fmt::format(R"(layer "{}" was given blobs of shapes [{}], but needs [{}])",
                            layer.name(), fmt::join(has, ", "), fmt::join(needs, ", ")));
  }
  for (std::size_t i = 0; i < blobs.size(); ++i) {
    const std::span values = blobs[i]->mutable_cpu_span();
    if (i < given.size()) {
      std::ranges::copy(given[i].values, values.begin());
    } else {
      std::ranges::fill(values, 0.0F);
    }
    internal::Unpin(*blobs[i]);
  }
}

}  // namespace infer::dnn_detail
