#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "infer/dnn/detail/net_core.hpp"
#include "infer/layer.hpp"
#include "src/dnn/graph.hpp"
#include "src/format/caffemodel.hpp"
#include "src/format/file.hpp"
#include "src/net/weights/weight_files.hpp"

namespace infer::dnn_detail {

/// The weights of a Graph's nodes: those of the caffemodel, and those that the program has set in
/// their place. The caffemodel stays in memory, as layers are built from it at any time.
class Weights {
 public:
  /// `graph` outlives this. Throws if the file is no caffemodel.
  Weights(const Graph& graph, const Source& caffemodel);
  Weights(const Weights&) = delete;
  Weights& operator=(const Weights&) = delete;

  /// Null if no caffemodel was given.
  const internal::WeightFile* file() const { return file_ ? &*file_ : nullptr; }

  /// What the caffemodel has for the node.
  std::vector<Array> Stored(std::size_t node) const;

  /// What was set for the node, or else what is stored.
  std::vector<Array> Of(std::size_t node) const;

  void Set(std::size_t node, std::vector<Array> arrays);

  /// Writes what was set for the node, if anything, into the layer that was built from it.
  void ApplyEdit(std::size_t node, const Layer& layer) const;

 private:
  const Graph& graph_;
  std::string origin_;
  std::optional<format::FileContents> read_;  // The bytes are in this or in the next.
  std::string copied_;
  std::vector<format::StoredLayer> stored_;
  std::optional<internal::WeightFile> file_;
  std::map<std::size_t, std::vector<Array>> edits_;
};

}  // namespace infer::dnn_detail
