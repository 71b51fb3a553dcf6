#include <ranges>
#include <vector>

#include "src/plan/passes.hpp"

namespace infer::plan {

void RemoveDeadOps(Graph& graph) {
  std::vector<bool> needed(graph.values.size());
  const auto dead = [&](const Op& op) {
    return !op.is<Input, Save, Output>() && !needed[op.output];
  };
  for (const Op& op : std::views::reverse(graph.ops)) {
    if (dead(op)) continue;
    for (const ValueId input : op.inputs) needed[input] = true;
  }
  std::erase_if(graph.ops, dead);
}

}  // namespace infer::plan
