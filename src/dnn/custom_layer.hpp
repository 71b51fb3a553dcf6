#pragma once

#include <cstddef>
#include <memory>

#include "infer/dnn/detail/net_core.hpp"
#include "infer/layer.hpp"
#include "src/dnn/weights.hpp"

namespace infer::dnn_detail {

/// Has the program make its own layer for a node, and returns the engine's layer that runs it.
/// `params` is the node's block.
std::unique_ptr<Layer> MakeCustomLayer(const CustomTypes& types, const Graph& graph,
                                       const Weights& weights, std::size_t node,
                                       const Params& params);

}  // namespace infer::dnn_detail
