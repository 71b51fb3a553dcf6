#pragma once

#include <string>
#include <vector>

#include "src/net/engine.hpp"
#include "src/onnx/graph.hpp"

namespace infer::internal {

struct Trace {
  onnx::Graph graph;
  std::vector<std::string> warnings;

  /// Whether the size of some blob depends on the data. It differs between traces of different
  /// numbers.
  bool has_open_rows;
};

/// Gives the inputs these shapes, and has each layer describe itself in ONNX. The arguments after
/// the shapes are those of onnx::Builder. Leaves the blobs with shapes of its own.
Trace TraceLayers(Engine& engine, const std::vector<Shape>& shapes, bool any_size, int number);

}  // namespace infer::internal
