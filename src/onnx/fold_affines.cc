
#include <algorithm>
#include <cstddef>
#include <map>
#include <utility>
#include <vector>

#include "src/onnx/passes.hpp"

namespace infer::onnx {

namespace {

std::int64_t IntOf(const Node& node, const std::string& name) {
  return std::get<std::int64_t>(node.attributes.at(name));
}

const Initializer& ConstantOf(const Graph& graph, ArrayId array) {
  return Known(graph.arrays[array].constant);
}

/// An "Affine" node, whose scale and bias may have one value for all channels.
struct Affine {
  Affine(const Graph& graph, const Node& node)
      : axis(IntOf(node, "axis")),
        scales(ConstantOf(graph, node.inputs[1])),
        biases(ConstantOf(graph, node.inputs[2])) {}

  bool is_uniform() const { return scales.dims.empty(); }
  bool is_per_channel() const { return axis == 1 && scales.dims.size() == 1; }
  float scale(std::size_t i) const { return scales.floats.get()[is_uniform() ? 0 : i]; }
  float bias(std::size_t i) const { return biases.floats.get()[is_uniform() ? 0 : i]; }

  std::int64_t axis;
  Initializer scales;
  Initializer biases;
};

ArrayId AddFloats(Graph& graph, const Ints& dims, std::vector<float> values) {
  return graph.Add({.constant = Initializer::Of(dims, std::move(values))});
}

bool FoldIntoAffine(Graph& graph, Node& node, const Affine& next) {
  const Affine first(graph, node);
  if (!first.is_uniform() && !next.is_uniform() &&
      (first.axis != next.axis || first.scales.dims != next.scales.dims))
    return false;
  const Affine& wider = first.is_uniform() ? next : first;
  std::vector<float> scales(wider.scales.values().size());
  std::vector<float> biases(scales.size());
  for (std::size_t i = 0; i < scales.size(); ++i) {
    scales[i] = first.scale(i) * next.scale(i);
    biases[i] = first.bias(i) * next.scale(i) + next.bias(i);
  }
  node.attributes["axis"] = wider.axis;
  node.inputs[1] = AddFloats(graph, wider.scales.dims, std::move(scales));
  node.inputs[2] = AddFloats(graph, wider.scales.dims, std::move(biases));
  return true;
}

bool FoldIntoWeights(Graph& graph, Node& node, const Affine& next) {
  if (!next.is_uniform() && !next.is_per_channel()) return false;
  const Initializer old = ConstantOf(graph, node.inputs[1]);
  std::vector<float> weights(old.values().begin(), old.values().end());
  // The first two axes are outputs and inputs, or else inputs and the outputs of their group.
  const bool inputs_first =
      node.type == "ConvTranspose" || (node.type == "Gemm" && IntOf(node, "transB") == 0);
  const std::size_t groups = node.type == "ConvTranspose" ? IntOf(node, "group") : 1;
  const std::size_t rows = old.dims[0];
  const std::size_t columns = old.dims[1];
  const std::size_t taps = weights.size() / (rows * columns);
  auto weight = weights.begin();
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t column = 0; column < columns; ++column) {
      const float scale = next.scale(inputs_first ? row / (rows / groups) * columns + column : row);
      for (std::size_t tap = 0; tap < taps; ++tap) *weight++ *= scale;
    }
  }
  std::vector<float> biases(inputs_first ? columns * groups : rows);
  if (node.inputs.size() == 3)
    std::ranges::copy(ConstantOf(graph, node.inputs[2]).values(), biases.begin());
  for (std::size_t i = 0; i < biases.size(); ++i)
    biases[i] = biases[i] * next.scale(i) + next.bias(i);
  const Ints outputs = {std::ssize(biases)};
  node.inputs = {node.inputs[0], AddFloats(graph, old.dims, std::move(weights)),
                 AddFloats(graph, outputs, std::move(biases))};
  return true;
}

/// Folds each Affine into the node before it, if `fold` can, which is given that node.
template <class Fold>
void FoldBack(Graph& graph, const Fold& fold) {
  std::map<ArrayId, int> readers;
  for (const Port& output : graph.outputs) ++readers[output.array];
  for (const Node& node : graph.nodes) {
    for (const ArrayId input : node.inputs) ++readers[input];
  }
  std::map<ArrayId, std::size_t> makers;
  for (Node& node : std::exchange(graph.nodes, {})) {
    const auto maker = node.type == "Affine" && readers[node.inputs[0]] == 1
                           ? makers.find(node.inputs[0])
                           : makers.end();
    if (maker != makers.end() && fold(graph.nodes[maker->second], Affine(graph, node))) {
      graph.nodes[maker->second].outputs = node.outputs;
      makers[node.outputs[0]] = maker->second;
      continue;
    }
    makers[node.outputs[0]] = graph.nodes.size();
    graph.nodes.push_back(std::move(node));
  }
}

void SpellOut(Graph& graph, const Node& node) {
  Affine affine(graph, node);
  graph.layer = node.layer;
  Value y{&graph, node.inputs[0]};
  const auto all = [](const Initializer& constant, float value) {
    return std::ranges::count(constant.values(), value) == std::ssize(constant.values());
  };
  const bool scales = !all(affine.scales, 1);
  const bool shifts = !all(affine.biases, 0);
  const std::size_t rank = Known(graph.arrays[node.outputs[0]].shape).size();
  if (affine.is_per_channel() && scales && shifts) {
    // Runtimes have one fast kernel for this, and may fuse an activation into it.
    const auto filled = [&](float value) {
      return Initializer::Of(affine.scales.dims, std::vector(affine.scales.dims[0], value));
    };
    // Some runtimes refuse less than 1e-5. This and the variance add up to 1.
    constexpr float kEpsilon = 1.0F / (1 << 16);
    Op("BatchNormalization", {y, affine.scales, affine.biases, filled(0), filled(1 - kEpsilon)},
       {{"epsilon", kEpsilon}});
  } else {
    if (!affine.is_uniform()) affine.scales.dims.resize(rank - affine.axis, 1);
    affine.biases.dims = affine.scales.dims;
    if (scales || !shifts) y = y * affine.scales;
    if (shifts) Op("Add", {y, affine.biases});
  }
  graph.nodes.back().outputs = node.outputs;
}

}  // namespace

void FoldAffines(Graph& graph) {
  // Affines are joined first, so that a BatchNorm and its Scale make one copy of the weights.
  FoldBack(graph, [&](Node& node, const Affine& next) {
    return node.type == "Affine" && FoldIntoAffine(graph, node, next);
  });
  FoldBack(graph, [&](Node& node, const Affine& next) {
    const bool has_weights =
        node.type == "Conv" || node.type == "ConvTranspose" || node.type == "Gemm";
    return has_weights && FoldIntoWeights(graph, node, next);
  });
  for (Node& node : std::exchange(graph.nodes, {})) {
    if (node.type == "Affine") {
      SpellOut(graph, node);
    } else {
      graph.nodes.push_back(std::move(node));
    }
  }
}

}  // namespace infer::onnx
