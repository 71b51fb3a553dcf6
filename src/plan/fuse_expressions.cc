#include <algorithm>
#include <functional>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "src/plan/passes.hpp"

namespace infer::plan {
namespace {

bool IsUniform(const std::vector<float>& values) {
  return std::ranges::adjacent_find(values, std::not_equal_to<>()) == values.end();
}

/// `op` as a term, if it treats all channels alike and reads nothing but `operands`.
std::optional<Expression::Term> AsTerm(const Op& op, const std::vector<ValueId>& operands) {
  const auto* affine = std::get_if<Affine>(&op.primitive);
  const auto* eltwise = std::get_if<Eltwise>(&op.primitive);
  if (eltwise == nullptr && !(affine && IsUniform(affine->scale) && IsUniform(affine->bias)))
    return std::nullopt;
  const auto first = std::ranges::find(operands, op.inputs.front());
  const auto second = std::ranges::find(operands, op.inputs.back());
  if (first == operands.end() || second == operands.end() || !IsUniform(op.activation.slopes))
    return std::nullopt;

  Expression::Term term{.first = static_cast<int>(first - operands.begin()),
                        .second = static_cast<int>(second - operands.begin()),
                        .activation = op.activation};
  if (!term.activation.slopes.empty()) term.activation.slopes = {op.activation.slopes.front()};
  if (eltwise != nullptr) {
    term.eltwise = *eltwise;
  } else if (!affine->scale.empty()) {
    term.scale = affine->scale[0];
    term.bias = affine->bias[0];
  }
  return term;
}

/// The terms of the longest run at the start of `ops` in which only the last result is read
/// elsewhere.
Expression LongestExpression(std::span<const Op> ops, const std::vector<int>& readers) {
  Expression expression;
  if (ops[0].inputs.empty()) return expression;
  std::vector<ValueId> operands = {ops[0].inputs[0]};
  std::size_t length = 0;
  int reads_elsewhere = 0;  // Of the results so far.
  for (const Op& op : ops.first(std::min<std::size_t>(ops.size(), Expression::kMaxTerms))) {
    std::optional<Expression::Term> term = AsTerm(op, operands);
    if (!term) break;
    expression.terms.push_back(*std::move(term));
    for (const ValueId input : op.inputs) reads_elsewhere -= input != operands[0] ? 1 : 0;
    if (reads_elsewhere == 0) length = expression.terms.size();
    reads_elsewhere += readers[op.output];
    operands.push_back(op.output);
  }
  expression.terms.resize(length);
  return expression;
}

}  // namespace

void FuseExpressions(Graph& graph) {
  const std::vector<int> readers = graph.CountReaders();
  std::vector<Op> ops;
  for (std::span rest = graph.ops; !rest.empty();) {
    Expression expression = LongestExpression(rest, readers);
    const std::span run = rest.first(std::max<std::size_t>(expression.terms.size(), 1));
    rest = rest.subspan(run.size());
    if (run.size() == 1) {
      ops.push_back(std::move(run[0]));
      continue;
    }
    Op& fused = ops.emplace_back(Op{std::move(expression), {run[0].inputs[0]}, run.back().output});
    for (const Op& op : run) fused.AddLayersOf(op);
  }
  graph.ops = std::move(ops);
}

}  // namespace infer::plan
