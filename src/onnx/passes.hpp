#pragma once

#include <span>

#include "infer/error.hpp"
#include "src/onnx/graph.hpp"

namespace infer::onnx {

/// What a layer adds to the graph depends on the inputs' shapes, in a way that no operator can
/// follow.
struct DependsOnShapes : Error {
  explicit DependsOnShapes(int at) : Error("its ONNX form depends on that"), layer(at) {}

  int layer;
};

/// Makes one graph that holds for the input shapes of all `traces`. A length that is the same in
/// all of them becomes a constant, and any other is computed from the arrays at hand. Resolves
/// every "Reshape" and "Cut", and gives the ports their dims.
Graph Generalize(std::span<const Graph> traces);

/// Folds each "Affine" into the convolution, the product or the Affine before it, where nothing
/// else reads that, and spells out the rest.
void FoldAffines(Graph& graph);

void RemoveDeadNodes(Graph& graph);

}  // namespace infer::onnx
