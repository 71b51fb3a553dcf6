#include "src/plan/fusion.hpp"
#include "src/plan/passes.hpp"

namespace infer::plan {
namespace {

/// A convolution has no registers to spare for exponentials.
bool CanApply(const Op& op, Activation::Kind kind) {
  const bool cheap = kind == Activation::Kind::kClip || kind == Activation::Kind::kLeaky;
  return op.is<Affine, Eltwise>() || (op.is<Convolution>() && cheap);
}

}  // namespace

void FuseActivations(Graph& graph) {
  Fusion::Walk(graph, [](Op& op, const Fusion& fusion) {
    const Affine* affine = op.as<Affine>();
    if (affine == nullptr || !affine->scale.empty()) return;
    Op* producer = fusion.OpenProducer(op.inputs[0]);
    if (producer == nullptr || !CanApply(*producer, op.activation.kind)) return;
    producer->activation = std::move(op.activation);
    Fusion::Merge(*producer, op);
  });
}

}  // namespace infer::plan
