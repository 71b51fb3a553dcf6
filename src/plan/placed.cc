#include "src/plan/placed.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "src/plan/int8.hpp"

namespace infer::plan {

std::vector<PlacedOp::Move> PlacedOp::Moves() const {
  if (op.is<Slice>()) return {};
  std::vector<Move> moves;
  int channel = 0;
  for (const Operand& from : inputs) {
    Operand to = from;
    to.placement = output.placement;
    to.placement.offset += channel * output.element_bytes();
    // A View that changes the channels reads its dense output as pixels of the input's width.
    if (op.is<View>() && from.c != output.c) to.placement.stride = from.c;
    if (to.placement != from.placement) moves.push_back({from, to});
    channel += from.c;
  }
  return moves;
}

PlanSummary::Step PlacedOp::Summary(std::string method) const {
  PlanSummary::Step summary{std::move(method), op.layers};
  if (const Convolution* convolution = op.convolution()) {
    const auto* int8 = op.as<Int8Convolution>();
    const double pairs = int8 != nullptr ? 1.0 * int8->input->channels() * int8->outputs
                                         : 1.0 * inputs[0].c * output.c;
    const int pixels = (convolution->transposed ? inputs[0] : output).pixels();
    const auto& [y, x] = convolution->window;
    summary.multiply_adds = pairs / convolution->groups * pixels * y.kernel * x.kernel;
  }
  return summary;
}

std::string PlacedOp::Geometry() const {
  const auto& convolution = as<Convolution>();
  const auto& [y, x] = convolution.window;
  std::string text = fmt::format("{} to {} channels in {} groups, {}x{}", inputs[0].c, output.c,
                                 convolution.groups, y.kernel, x.kernel);
  if (convolution.inputs_first) text += ", inputs first";
  if (convolution.transposed)
    text += fmt::format(", transposed with stride {}x{}, {}x{} apart", y.stride, x.stride,
                        y.dilation, x.dilation);
  return text;
}

PlacedGraph Place(Graph graph, Residuals residuals, const std::vector<bool>& piped, Reuse reuse) {
  const MemoryPlan memory = PlanMemory(graph, residuals, piped, reuse);
  const auto operand = [&](ValueId value) {
    return value == kNoValue ? Operand{} : Operand{graph.values[value], memory.values[value]};
  };
  PlacedGraph placed{{}, memory.arena_bytes, memory.saved_bytes};
  for (Op& op : graph.ops) {
    const bool only_moves = op.is<Concat, Save, Restore, Slice, View>();
    std::vector<Operand> inputs(op.inputs.size());
    std::ranges::transform(op.inputs, inputs.begin(), operand);
    const Operand output = operand(op.output);
    if (op.is<Input, Save>()) placed.saved[op.output] = {output, output.placement.offset};
    placed.ops.push_back({std::move(op), std::move(inputs), output});
    if (only_moves && placed.ops.back().Moves().empty()) placed.ops.pop_back();
  }
  return placed;
}

}  // namespace infer::plan
