#include "src/net/run/run_record.hpp"

#include <algorithm>
#include <utility>

namespace infer::internal {

bool RunRecord::has_inputs() const { return std::ranges::all_of(inputs, &SavedCopy::is_intact); }

void RunRecord::Recompute(std::span<const Target> targets, const format::Model& model) const {
  plan::Graph graph = lowering->graph;
  std::vector<plan::Bindings::Source> sources;
  for (const SavedCopy& input : inputs) {
    const auto slot = static_cast<int>(sources.size());
    const plan::ValueId value = lowering->inputs[slot];
    graph.ops[value].primitive = plan::Restore{slot};  // Before any pass, op i makes value i.
    graph.values[value] = input.saved.value;
    sources.push_back({.saved = input.data()});
  }
  std::vector<Storage*> outputs;
  for (const auto& [memory, storage] : targets) {
    AddOutput(graph, lowering->results.at(memory).value, static_cast<int>(outputs.size()),
              memory->owner->maker);
    outputs.push_back(storage);
  }
  lowering->Optimize(graph);
  const std::unique_ptr<plan::Program> program = backend->Compile(std::move(graph));
  program->Prepare();
  RunProgram(*program, {sources, outputs}, nullptr, model);
}

}  // namespace infer::internal
