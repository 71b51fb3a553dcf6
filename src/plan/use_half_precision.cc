#include <algorithm>
#include <ranges>
#include <utility>
#include <vector>

#include "src/plan/passes.hpp"

namespace infer::plan {
namespace {

/// Whether the op only rearranges its inputs' values.
bool OnlyMoves(const Op& op) {
  if (const auto* resample = op.as<Resample>()) return resample->only_picks();
  return op.is<Concat, Slice, Shuffle, View, Transpose, Save>();
}

/// Whether the op takes its input number `index` in any type, and is better off without rounding.
bool TakesAnyType(const Op& op, std::size_t index) {
  return op.is<Output, Locate>() || (op.is<Scatter, Unpool>() && index == 1);
}

/// For each value, whether it reaches such an operand, or a later run, without arithmetic.
std::vector<bool> FindWantedExact(const Graph& graph) {
  std::vector<bool> wanted(graph.values.size());
  for (const Op& op : std::views::reverse(graph.ops)) {
    if (op.is<Save>()) wanted[op.output] = true;
    for (std::size_t i = 0; i < op.inputs.size(); ++i) {
      if (TakesAnyType(op, i) || (OnlyMoves(op) && wanted[op.output])) wanted[op.inputs[i]] = true;
    }
  }
  return wanted;
}

void AssignTypes(Graph& graph) {
  const std::vector<bool> wanted = FindWantedExact(graph);
  const auto is_exact = [&](ValueId value) { return graph.values[value].type == Type::kFloat32; };
  for (const Op& op : graph.ops) {
    if (op.is<Output, Restore, Locate>()) continue;
    const bool can_be_exact =
        op.is<Input, Literal>() || (OnlyMoves(op) && std::ranges::any_of(op.inputs, is_exact));
    graph.values[op.output].type =
        can_be_exact && wanted[op.output] ? Type::kFloat32 : Type::kFloat16;
  }
}

}  // namespace

void UseHalfPrecision(Graph& graph) {
  AssignTypes(graph);
  std::vector<ValueId> converted(graph.values.size(), kNoValue);
  for (Op& op : std::exchange(graph.ops, {})) {
    for (std::size_t i = 0; i < op.inputs.size(); ++i) {
      const ValueId input = op.inputs[i];
      if (TakesAnyType(op, i) || graph.values[input].type == graph.values[op.output].type) continue;
      if (converted[input] == kNoValue) {
        Value other = graph.values[input];
        other.type = graph.values[op.output].type;
        converted[input] = graph.Add(Op::Unary(Convert{}, input, op.layers.front()), other);
      }
      op.inputs[i] = converted[input];
    }
    graph.ops.push_back(std::move(op));
  }
}

}  // namespace infer::plan
