#include <ranges>
#include <utility>

#include "src/plan/int8.hpp"
#include "src/plan/passes.hpp"

namespace infer::plan {

void OptimizeForInt8(Graph& graph, const Int8Setting& setting) {
  const Graph original = graph;
  const auto is_reader = [](const Op& op) { return op.is<Output, Save>(); };
  std::erase_if(graph.ops, is_reader);
  for (const ValueId result : setting.results) graph.ops.push_back(Op::Unary(Output{}, result, 0));
  Optimize(graph);

  std::vector<bool> survives(original.values.size());
  for (const Op& op : graph.ops) {
    if (op.output != kNoValue && op.output < std::ssize(survives))
      survives[op.output] = graph.values[op.output] == original.values[op.output];
  }
  const std::vector<std::shared_ptr<const Encoding>> encodings = UseInt8(graph, setting);
  std::erase_if(graph.ops, is_reader);

  // A second copy of the network follows, in floats, whose ops read what survives of the first.
  // Only the few that a reader needs will stay.
  std::vector<ValueId> floats(original.values.size());
  for (Op op : original.ops) {
    const ValueId value = op.output;
    for (ValueId& input : op.inputs) input = floats[input];
    if (is_reader(op)) {
      graph.ops.push_back(std::move(op));
    } else if (!survives[value]) {
      floats[value] = graph.Add(std::move(op), original.values[value]);
    } else if (encodings[value]) {
      floats[value] = graph.Add(Op::Unary(Dequantize{encodings[value]}, value, op.layers[0]),
                                original.values[value]);
    } else {
      floats[value] = value;
    }
  }
  RemoveDeadOps(graph);
}

}  // namespace infer::plan
