#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "src/net/graph/node.hpp"
#include "src/net/weights/weight_store.hpp"
#include "src/plan/graph_builder.hpp"
#include "src/plan/int8.hpp"

namespace infer::internal {

/// A blob that some layers read before they write it.
struct Import {
  const BlobMemory* memory;
  Shape shape;

  /// Set if an earlier segment has saved it in the plan's layout, where it can be read as it is.
  std::optional<plan::Value> saved;
};

/// Layers as primitives, before any pass. It refers to nothing that can change.
struct Lowering {
  /// What a blob holds after the last of the layers.
  struct Result {
    plan::ValueId value;
    Shape shape;
  };

  plan::Graph graph;  // Its inputs are the imports and then the states.
  std::vector<plan::ValueId> inputs;
  std::map<const BlobMemory*, Result> results;
  std::vector<plan::GraphBuilder::State> states;
  std::optional<plan::Int8Setting> int8{};

  /// Runs the passes on a copy of the graph that has been given its Outputs and Saves.
  void Optimize(plan::Graph& copy) const;
};

/// The nodes must have been reshaped, and the weights frozen.
Lowering LowerLayers(std::span<Node* const> nodes, std::span<const Import> imports,
                     const WeightStore& weights);

/// Makes `value` the graph's output number `slot`. That step counts towards `layer`.
void AddOutput(plan::Graph& graph, plan::ValueId value, int slot, int layer);

/// Runs a program, and gives a layer's fault that layer's location.
void RunProgram(plan::Program& program, const plan::Bindings& bindings,
                std::vector<double>* seconds, const format::Model& model);

/// Throws unless the layer has given each top a tensor of `builder` with that top's shape.
void CheckLoweredTops(const Node& node, const plan::Builder& builder, std::span<const Tensor> tops);

}  // namespace infer::internal
