#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "src/plan/graph.hpp"

namespace infer::plan {

/// The bookkeeping of a pass that merges ops. It walks the graph once, and the ops that were
/// merged away leave the graph when the walk ends.
class Fusion {
 public:
  /// Calls `visit(op, fusion)` for each op in order.
  template <class Visit>
  static void Walk(Graph& graph, const Visit& visit) {
    Fusion fusion(graph);
    for (Op& op : graph.ops) {
      visit(op, fusion);
      if (op.output != kNoValue) fusion.producers_[op.output] = &op;
    }
    std::erase_if(graph.ops,
                  [](const Op& op) { return op.output == kNoValue && !op.is<Output>(); });
  }

  /// The op that made `value`, if nothing else reads the value and no activation closes the op.
  Op* OpenProducer(ValueId value) const {
    Op* producer = producers_[value];
    return readers_[value] == 1 && !producer->activates() ? producer : nullptr;
  }

  /// Puts `producer`, which has taken over the work of `op`, in the place of `op`. There, all that
  /// `op` needed is ready.
  static void Merge(Op& producer, Op& op) {
    producer.AddLayersOf(op);
    producer.output = std::exchange(op.output, kNoValue);
    std::swap(producer, op);
  }

 private:
  explicit Fusion(const Graph& graph)
      : producers_(graph.values.size()), readers_(graph.CountReaders()) {}

  std::vector<Op*> producers_;
  std::vector<int> readers_;
};

}  // namespace infer::plan
