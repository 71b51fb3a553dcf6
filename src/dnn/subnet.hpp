#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "infer/dnn/detail/net_core.hpp"
#include "infer/net.hpp"
#include "src/dnn/graph.hpp"
#include "src/dnn/weights.hpp"

namespace infer::dnn_detail {

/// A Net of just those nodes of a Graph that some blobs need.
struct Subnet {
  /// `options` has the device, the precision and the shapes of the inputs that have been set.
  /// Throws if one that is needed is not among them. The arguments outlive the result.
  static Subnet Build(const Graph& graph, const Weights& weights, const CustomTypes& custom_types,
                      const BlobNames& wanted, NetOptions options);

  /// The layer that was built from a node with tops. Null if it is not part of the Net.
  const Layer* Find(const format::LayerSpec& node) const;

  /// Runs the Net once more, and returns each id's part of that time, from id 1 on. A layer that
  /// is fused into an earlier one has none.
  std::vector<double> TimeShares(const Graph& graph);

  BlobNames wanted;
  BlobNames inputs;  // Those that the wanted blobs come from.
  Net net;
  int own_threads;  // The number that the Net began with.
};

/// "['data', 'label']".
std::string NameList(const std::vector<std::string>& names);

}  // namespace infer::dnn_detail
