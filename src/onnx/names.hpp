#pragma once

#include <span>
#include <string>
#include <vector>

#include "src/onnx/graph.hpp"

namespace infer::onnx {

/// The names in the file: unique, and UTF-8.
struct Names {
  /// Ports keep their names, and other arrays get those of their blobs. A layer's main node gets
  /// the layer's name, and its others that and their type. Adds an Identity for each output that is
  /// an input, a constant or another output, and makes constants that are the same memory one
  /// array.
  Names(Graph& graph, std::span<const std::string> layers);

  std::vector<std::string> arrays;  // Empty for one that the graph does not use.
  std::vector<std::string> nodes;
};

}  // namespace infer::onnx
