#include "src/onnx/graph.hpp"

#include <algorithm>
#include <cstddef>
#include <functional>
#include <numeric>

namespace infer::onnx {

namespace {

/// Makes an array of each kind of Operand.
struct ToArray {
  Graph& graph;

  ArrayId operator()(Value value) const { return value.id; }
  ArrayId operator()(float value) const { return (*this)(Initializer::Of({}, {value})); }
  ArrayId operator()(int value) const { return (*this)(Initializer{.dims = {}, .ints = {value}}); }
  ArrayId operator()(const Ints& values) const {
    return (*this)(Initializer{.dims = {std::ssize(values)}, .ints = values});
  }
  ArrayId operator()(const Initializer& constant) const {
    return graph.Add({.constant = constant});
  }
};

/// Follows the few operators that lengths are computed with.
std::optional<Ints> LengthsFrom(const Graph& graph, const Node& node) {
  Ints all;
  bool from_shapes = false;
  for (const ArrayId input : node.inputs) {
    if (input == kAbsent) return std::nullopt;
    const Array& array = graph.arrays[input];
    if (!array.lengths && (!array.constant || array.constant->floats)) return std::nullopt;
    const Ints& values = array.lengths ? *array.lengths : array.constant->ints;
    all.insert(all.end(), values.begin(), values.end());
    from_shapes = from_shapes || array.lengths;
  }
  if (!from_shapes) return std::nullopt;
  if (node.type == "Concat") return all;
  if (all.size() != 2 || node.inputs.size() != 2) return std::nullopt;
  if (node.type == "Add") return Ints{all[0] + all[1]};
  if (node.type == "Sub") return Ints{all[0] - all[1]};
  if (node.type == "Mul") return Ints{all[0] * all[1]};
  if (node.type == "Div") return Ints{all[0] / all[1]};
  return std::nullopt;
}

}  // namespace

Initializer Initializer::Of(Ints dims, std::vector<float> values) {
  if (values.empty()) values.reserve(1);  // So that it has an address.
  const auto owner = std::make_shared<const std::vector<float>>(std::move(values));
  return {std::move(dims), std::shared_ptr<const float>(owner, owner->data())};
}

std::span<const float> Initializer::values() const {
  const std::size_t count =
      std::accumulate(dims.begin(), dims.end(), std::size_t{1}, std::multiplies<>());
  return {floats.get(), floats ? count : 0};
}

bool Initializer::operator==(const Initializer& other) const {
  if (dims != other.dims || ints != other.ints) return false;
  return floats == other.floats ||
         std::ranges::equal(std::as_bytes(values()), std::as_bytes(other.values()));
}

ArrayId Graph::Add(Array array) {
  arrays.push_back(std::move(array));
  return static_cast<ArrayId>(arrays.size()) - 1;
}

std::vector<Value> Op(int outputs, const std::string& type, const std::vector<Operand>& inputs,
                      Attributes attributes) {
  const auto first = std::ranges::find_if(
      inputs, [](const Operand& input) { return std::holds_alternative<Value>(input); });
  Graph& graph = *std::get<Value>(*first).graph;
  Node node{.type = type,
            .inputs = {},
            .outputs = {},
            .attributes = std::move(attributes),
            .layer = graph.layer};
  for (const Operand& input : inputs) node.inputs.push_back(std::visit(ToArray{graph}, input));
  std::vector<Value> results;
  results.reserve(outputs);
  for (int i = 0; i < outputs; ++i) {
    node.outputs.push_back(graph.Add({.lengths = LengthsFrom(graph, node)}));
    results.push_back({&graph, node.outputs.back()});
  }
  graph.nodes.push_back(std::move(node));
  return results;
}

Value Length(Value x, int axis) {
  const Value length = Gather(Op("Shape", {x}), Ints{axis});
  if (const std::optional<Shape>& shape = x.array().shape)
    length.array().lengths = Ints{shape->at(axis)};
  return length;
}

Value Count(Value length) { return Op("Range", {0, Op("Squeeze", {length, Ints{0}}), 1}); }

}  // namespace infer::onnx
