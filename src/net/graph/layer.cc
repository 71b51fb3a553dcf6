#include "infer/layer.hpp"

#include "infer/ops.hpp"
#include "src/core/layer_state.hpp"
#include "src/core/storage.hpp"
#include "src/net/weights/filler.hpp"

namespace infer {

Layer::Layer() : state_(std::make_unique<internal::LayerState>()) {}

Layer::~Layer() = default;

void Layer::Forward_gpu(Bottoms bottom, Tops top, GpuStream /*stream*/) {
  state_->lacks_gpu_forward = true;
  Forward_cpu(bottom, top);
}

void Layer::Lower(Ops& /*ops*/, BottomTensors /*bottom*/, TopTensors /*top*/) const {
  throw Error("its traits say that it lowers, but it does not override Lower");
}

internal::LayerState& internal::StateOf(const Layer& layer) { return *layer.state_; }

bool Layer::is_inserted() const { return state_->inserted; }
const std::string& Layer::name() const { return state_->name; }
const std::string& Layer::type() const { return state_->type; }
const std::vector<std::string>& Layer::bottom_names() const { return state_->bottom_names; }
const std::vector<std::string>& Layer::top_names() const { return state_->top_names; }
const std::vector<Blob*>& Layer::blobs() const { return state_->weight_pointers; }

void Layer::AddWeight(const Shape& shape, const Params& filler, float fallback) {
  internal::CheckFiller(filler, shape);
  Blob& weight = state_->weights.emplace_back(shape);
  // Lazily, so that the Net first sees whether all weights fit into memory, and loads over it.
  if (const internal::Filler start{filler, fallback}; !internal::GivesZeros(start)) {
    internal::StorageOf(weight).InitializeLazily([start, shape, count = weight.count()](void* to) {
      internal::FillFixed(start, shape, std::span(static_cast<float*>(to), count));
    });
  }
  state_->fillers.push_back(filler);
  state_->weight_pointers.push_back(&weight);
}

}  // namespace infer
