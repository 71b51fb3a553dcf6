#include "src/onnx/names.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <utility>

#include "src/core/printable.hpp"

namespace infer::onnx {

namespace {

class Namer {
 public:
  std::string Take(const std::string& wish) {
    const std::string stem = internal::Printable(wish);
    std::string name = stem;
    while (name.empty() || !taken_.insert(name).second)
      name = fmt::format("{}_{}", stem, ++suffixes_[stem]);
    return name;
  }

 private:
  std::set<std::string> taken_;
  std::map<std::string, int> suffixes_;
};

void GiveOutputsTheirOwnArrays(Graph& graph) {
  std::map<ArrayId, int> makers;
  for (const Node& node : graph.nodes) {
    for (const ArrayId output : node.outputs) makers[output] = node.layer;
  }
  std::set<ArrayId> taken;
  for (Port& output : graph.outputs) {
    const auto is_it = [&](const Port& input) {
      return input.array == output.array && input.name == output.name;
    };
    if (std::ranges::any_of(graph.inputs, is_it)) continue;
    if (makers.contains(output.array) && taken.insert(output.array).second) continue;
    graph.layer = makers.contains(output.array) ? makers.at(output.array) : 0;
    output.array = Op("Identity", {Value{&graph, output.array}}).id;
  }
}

void ShareWeights(Graph& graph) {
  std::map<std::pair<const float*, Ints>, ArrayId> first;
  for (Node& node : graph.nodes) {
    for (ArrayId& input : node.inputs) {
      if (input == kAbsent) continue;
      if (const auto& constant = graph.arrays[input].constant; constant && constant->floats)
        input = first.try_emplace({constant->floats.get(), constant->dims}, input).first->second;
    }
  }
}

/// For each layer, the first node that does heavy work, or else the last that does not just
/// reshape.
std::map<int, const Node*> MainNodes(const Graph& graph) {
  const auto rank = [](const Node* node) {
    static const std::set<std::string> heavy = {"Conv", "ConvTranspose", "Gemm",
                                                "LSTM", "RNN",           "NonMaxSuppression"};
    return heavy.contains(node->type)                            ? 2
           : node->type == "Reshape" || node->type == "Identity" ? 0
                                                                 : 1;
  };
  std::map<int, const Node*> main;
  for (const Node& node : graph.nodes) {
    const Node*& best = main.try_emplace(node.layer, &node).first->second;
    if (rank(best) < 2 && rank(&node) >= rank(best)) best = &node;
  }
  return main;
}

}  // namespace

Names::Names(Graph& graph, std::span<const std::string> layers) {
  GiveOutputsTheirOwnArrays(graph);
  ShareWeights(graph);

  Namer node_namer;
  const std::map<int, const Node*> main = MainNodes(graph);
  std::vector<bool> made(graph.arrays.size());
  for (const Node& node : graph.nodes) {
    const std::string& layer = layers[node.layer];
    nodes.push_back(
        node_namer.Take(main.at(node.layer) == &node ? layer : layer + "/" + node.type));
    for (const ArrayId output : node.outputs) made[output] = true;
  }

  Namer namer;
  arrays.resize(graph.arrays.size());
  const auto name = [&](ArrayId array, const std::string& wish) {
    if (array != kAbsent && arrays[array].empty()) arrays[array] = namer.Take(wish);
  };
  for (const Port& port : graph.inputs) name(port.array, port.name);
  for (const Port& port : graph.outputs) name(port.array, port.name);
  // From the end, so that of a blob that is written in place the last value has the plain name.
  for (const auto& blob : std::views::reverse(graph.blobs)) {
    if (made[blob.array]) name(blob.array, blob.name);
  }
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    for (const ArrayId output : graph.nodes[i].outputs) name(output, nodes[i] + "/output");
    for (const ArrayId input : graph.nodes[i].inputs) name(input, nodes[i] + "/constant");
  }
}

}  // namespace infer::onnx
