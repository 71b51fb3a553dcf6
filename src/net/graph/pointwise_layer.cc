#include "infer/pointwise.hpp"
#include "src/plan/graph_builder.hpp"

namespace infer {

void PointwiseLayer::Reshape(Bottoms bottom, Tops top) { top[0]->ReshapeLike(*bottom[0]); }

void PointwiseLayer::Forward_cpu(Bottoms bottom, Tops top) {
  top[0]->ReshapeLike(*bottom[0]);
  function()(bottom[0]->cpu_data(), bottom[0]->count(), top[0]->mutable_cpu_data());
}

void PointwiseLayer::Lower(Ops& ops, BottomTensors bottom, TopTensors top) const {
  top[0] = plan::GraphBuilder::Of(ops).PerValue(bottom[0], plan::Call{function()});
}

}  // namespace infer
