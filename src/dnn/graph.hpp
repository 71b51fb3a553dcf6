#pragma once

#include <cstddef>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "infer/blob.hpp"
#include "src/format/model.hpp"

namespace infer::dnn_detail {

using BlobNames = std::set<std::string>;

/// A prototxt as OpenCV sees it: a list of layers, each with results that no later layer
/// overwrites. A *node* is a layer of the prototxt, and an *id* is one of OpenCV's layers. They
/// differ since all Input layers are id 0, and a Convolution has an id for each of its tops.
class Graph {
 public:
  static constexpr int kInputs = 0;

  explicit Graph(format::Model model);

  /// Their blobs are renamed so that none is written twice.
  const std::vector<format::LayerSpec>& nodes() const { return model_.layers; }

  // By id.
  const std::vector<std::string>& names() const { return names_; }
  const std::vector<std::string>& types() const { return types_; }
  const std::vector<std::string>& results(int id) const { return results_[id]; }

  /// Not for kInputs.
  std::size_t node_of(int id) const { return node_of_[id]; }

  int last_id() const { return static_cast<int>(names_.size()) - 1; }
  const std::vector<std::string>& inputs() const { return results_[kInputs]; }

  /// That of the first input. Empty if the prototxt has none.
  Shape DeclaredShape() const;

  /// The ids of the layers that no other reads.
  std::vector<int> Unread() const;

  /// The nodes that compute `blobs`, in order.
  std::vector<std::size_t> NodesFor(const BlobNames& blobs) const;

  /// The model with only these nodes.
  format::Model Part(std::span<const std::size_t> nodes) const;

 private:
  void AddLayer(std::string name, std::size_t node, std::vector<std::string> results);

  format::Model model_;
  std::vector<std::string> names_{"_input"};
  std::vector<std::string> types_{"__NetInputLayer__"};
  std::vector<std::vector<std::string>> results_{1};
  std::vector<std::size_t> node_of_{0};
};

}  // namespace infer::dnn_detail
