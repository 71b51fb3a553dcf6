#include "src/net/run/lowering.hpp"

#include <fmt/format.h>

#include <utility>

#include "src/core/errors.hpp"
#include "src/core/shape.hpp"
#include "src/plan/faults.hpp"
#include "src/plan/passes.hpp"

namespace infer::internal {
namespace {

using Tensors = std::map<const BlobMemory*, Tensor>;

void LowerLayer(const Node& node, plan::GraphBuilder& builder, Tensors& tensors) {
  std::vector<Tensor> bottoms;
  std::vector<Tensor> tops;
  for (const NamedBlob* bottom : node.bottoms())
    bottoms.push_back(tensors.at(bottom->memory).Reshaped(bottom->blob.shape()));
  for (const NamedBlob* top : node.tops()) {
    const Shape& shape = top->blob.shape();
    tops.push_back(node.may_alias() ? bottoms[0].Reshaped(shape)
                                    : plan::Builder::Unassigned(shape));
  }
  builder.BeginLayer(node.index());
  if (!node.may_alias()) node.layer().Lower(builder, bottoms, tops);
  CheckLoweredTops(node, builder, tops);
  for (std::size_t i = 0; i < tops.size(); ++i)
    tensors[node.tops()[i]->memory] = std::move(tops[i]);
}

}  // namespace

void CheckLoweredTops(const Node& node, const plan::Builder& builder,
                      std::span<const Tensor> tops) {
  for (std::size_t i = 0; i < tops.size(); ++i) {
    const NamedBlob& top = *node.tops()[i];
    if (!plan::Builder::IsAssigned(tops[i]))
      throw Error(fmt::format(R"(its lowering gives nothing for the top "{}")", top.name));
    if (tops[i].shape() != top.blob.shape()) {
      throw Error(fmt::format(R"(its lowering gives "{}" the shape {}, but its reshape gave {})",
                              top.name, Dimensions(tops[i].shape()), Dimensions(top.blob.shape())));
    }
    builder.ValueOf(tops[i]);
  }
}

Lowering LowerLayers(std::span<Node* const> nodes, std::span<const Import> imports,
                     const WeightStore& weights) {
  plan::GraphBuilder builder([&](const Blob& weight) { return weights.constant(weight); });
  Tensors tensors;
  for (const auto& [memory, shape, saved] : imports) {
    builder.BeginLayer(memory->owner->maker);
    tensors[memory] = saved ? builder.Restore(shape, *saved) : builder.Input(shape);
  }
  for (const Node* node : nodes) {
    if (!node->is_alias())
      InLayer(node->spec().location, [&] { LowerLayer(*node, builder, tensors); });
  }

  Lowering lowering{{}, {}, {}, builder.states()};
  for (const auto& [memory, tensor] : tensors)
    lowering.results[memory] = {builder.ValueOf(tensor), tensor.shape()};
  lowering.graph = std::move(builder).Finish();
  for (const plan::Op& op : lowering.graph.ops) {
    if (op.is<plan::Input, plan::Restore>()) lowering.inputs.push_back(op.output);
  }
  return lowering;
}

void Lowering::Optimize(plan::Graph& copy) const {
  int8 ? plan::OptimizeForInt8(copy, *int8) : plan::Optimize(copy);
}

void AddOutput(plan::Graph& graph, plan::ValueId value, int slot, int layer) {
  graph.ops.push_back(plan::Op::Unary(plan::Output{slot}, value, layer));
}

void RunProgram(plan::Program& program, const plan::Bindings& bindings,
                std::vector<double>* seconds, const format::Model& model) {
  try {
    program.Run(bindings, seconds);
  } catch (const plan::LayerFault& fault) {
    throw LocatedError(model.layers[fault.layer].location, fault.what());
  }
}

}  // namespace infer::internal
