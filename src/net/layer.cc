#include "infer/layer.hpp"

#include "src/core/layer_state.hpp"
#include "src/net/filler.hpp"

namespace infer {

Layer::Layer() : state_(std::make_unique<internal::LayerState>()) {}

Layer::~Layer() = default;

void Layer::Forward_gpu(Bottoms bottom, Tops top, GpuStream /*stream*/) {
  state_->lacks_gpu_forward = true;
  Forward_cpu(bottom, top);
}

const std::string& Layer::name() const { return state_->name; }
const std::string& Layer::type() const { return state_->type; }
const std::vector<std::string>& Layer::bottom_names() const { return state_->bottom_names; }
const std::vector<std::string>& Layer::top_names() const { return state_->top_names; }
const std::vector<Blob*>& Layer::blobs() const { return state_->weight_pointers; }

void Layer::AddWeight(const Shape& shape, const Params& filler, float fallback) {
  const internal::Filler start{filler, fallback};
  internal::CheckFiller(filler, shape);
  Blob& weight = state_->weights.emplace_back(shape);
  if (!state_->fills_later && !internal::GivesZeros(start))
    internal::FillFixed(start, shape, weight.mutable_cpu_span());
  state_->fillers.push_back(start);
  state_->weight_pointers.push_back(&weight);
}

}  // namespace infer
