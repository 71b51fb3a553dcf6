#include "src/net/node.hpp"

#include <fmt/format.h>
#include <glog/logging.h>

#include <algorithm>
#include <exception>
#include <map>
#include <utility>

#include "layers/common/builtin.hpp"
#include "src/core/errors.hpp"
#include "src/core/shape.hpp"
#include "src/gpu/layer_queue.hpp"

namespace infer::internal {
namespace {

void CheckCount(std::string_view what, std::size_t count, int least, int most) {
  if (std::cmp_greater_equal(count, least) && std::cmp_less_equal(count, most)) return;
  const std::string allowed = least == most         ? std::to_string(least)
                              : most == Arity::kAny ? fmt::format("{} or more", least)
                                                    : fmt::format("{} to {}", least, most);
  throw Error(fmt::format(R"(it takes {} "{}", but has {})", allowed, what, count));
}

/// As At, for calls into a layer, which may throw anything.
template <class Action>
void InLayer(std::string_view location, const Action& action) {
  try {
    At(location, action);
  } catch (const std::exception&) {
    throw;
  } catch (...) {
    if (!std::current_exception()) throw;  // Not C++'s: the thread is being cancelled.
    throw LocatedError(location, "something was thrown that is no std::exception");
  }
}

/// No axes make one value, except in a blob that has never been given a shape.
bool IsUnsized(const Slot* slot) { return slot->blob.num_axes() == 0 && slot->blob.count() == 0; }

/// Stays on the GPU if that is where the values are.
void CopyValues(const Blob& from, Blob& to, gpu::LayerQueue* queue) {
  Access::Discard(Access::memory(to));
  if (queue != nullptr && Access::memory(from).head() == SyncedMemory::Head::kAtGpu) {
    queue->stream().Copy(gpu::Direction::kOnDevice, from.gpu_data(), to.mutable_gpu_data(),
                         sizeof(float) * from.count());
  } else {
    std::ranges::copy(from.cpu_span(), to.mutable_cpu_data());
  }
}

}  // namespace

Node::Node(int index, const format::LayerSpec& spec, const LayerFactory& factory,
           std::vector<Slot*> bottoms, std::vector<Slot*> tops, std::deque<Blob>& spares)
    : index_(index), spec_(spec), bottoms_(std::move(bottoms)), tops_(std::move(tops)) {
  for (Slot* top : tops_) top_blobs_.push_back(&top->blob);
  ChooseStandIns(spares);
  InLayer(spec.location, [&] {
    const Params params = spec.NewParams();
    layer_ = factory(params);
    if (!layer_) throw Error("its factory returned no layer");
    builtin_ = dynamic_cast<layers::Builtin*>(layer_.get());
    LayerState& state = Access::state(*layer_);
    state.name = spec.name;
    state.type = spec.type;
    state.bottom_names = spec.bottoms;
    state.top_names = spec.tops;
    state.fills_later = builtin_ != nullptr;
    const Arity arity = layer_->arity();
    CheckCount("bottom", bottoms_.size(), arity.min_bottoms, arity.max_bottoms);
    CheckCount("top", tops_.size(), arity.min_tops, arity.max_tops);
    ShapeStandIns();
    layer_->SetUp(bottom_blobs_);
    format::RejectUnreadLayerFields(params);
  });
  Reshape();
  if (role() == layers::Role::kData && IsUnsized(tops_[0]))
    throw UnsizedInput(spec.location, spec.tops[0]);
}

void Node::ChooseStandIns(std::deque<Blob>& spares) {
  bottom_blobs_.clear();
  stand_ins_.clear();
  const auto memory_of = [this](const Slot* slot) { return is_alias() ? slot : slot->owner; };
  std::map<const Slot*, const Slot*> top_in;
  for (const Slot* top : tops_) top_in.emplace(memory_of(top), top);
  for (const Slot* bottom : bottoms_) {
    bottom_blobs_.push_back(&bottom->blob);
    const auto top = top_in.find(memory_of(bottom));
    if (top == top_in.end()) continue;
    if (spares.size() == stand_ins_.size()) spares.emplace_back();
    stand_ins_.push_back({&bottom->blob, &top->second->blob, &spares[stand_ins_.size()]});
    bottom_blobs_.back() = stand_ins_.back().copy;
  }
  reshaped_ = false;
}

bool Node::Uses(const Slot& owner) const {
  return std::ranges::count(bottoms_, &owner, &Slot::owner) > 0 ||
         std::ranges::count(tops_, &owner, &Slot::owner) > 0;
}

layers::Role Node::role() const {
  return builtin_ != nullptr ? builtin_->role() : layers::Role::kResult;
}

bool Node::lowers(const NetOptions& options) const {
  const bool may_use_half =
      options.precision == Precision::kFp16 && options.device != Device::Cpu();
  return builtin_ != nullptr && builtin_->lowers() &&
         !(may_use_half && builtin_->handles_indices());
}

std::span<const Blob> Node::carried() const {
  return builtin_ != nullptr ? builtin_->carried() : std::span<const Blob>();
}

bool Node::aliases_bottom() const { return builtin_ != nullptr && builtin_->aliases_bottom(); }

double Node::multiply_adds() const { return builtin_ != nullptr ? builtin_->multiply_adds() : 0; }

void Node::Reshape() {
  if (reshaped_ && ShapesUnchanged()) return;
  reshaped_ = false;
  InLayer(spec_.location, [&] {
    ShapeStandIns();
    layer_->Reshape(bottom_blobs_, top_blobs_);
    for (const auto& [original, top, copy] : stand_ins_) {
      if (top->shape() == copy->shape()) continue;
      throw Error(
          fmt::format("it cannot run in place, as it turns shape {} into {}; give its top "
                      "a name of its own",
                      Dimensions(copy->shape()), Dimensions(top->shape())));
    }
  });
  RememberShapes();
  reshaped_ = std::ranges::none_of(bottoms_, IsUnsized);  // Its shape would pass for a scalar's.
}

void Node::Forward(gpu::LayerQueue* queue) {
  Reshape();
  if (!is_alias()) {
    const auto unsized = std::ranges::find_if(bottoms_, IsUnsized);
    if (builtin_ != nullptr && unsized != bottoms_.end())
      throw UnsizedInput(spec_.location, (*unsized)->owner->name);
    VLOG(2) << "plain layer: " << spec_.name;
    InLayer(spec_.location, [&] {
      ShapeStandIns();
      for (const StandIn& stand_in : stand_ins_)
        CopyValues(*stand_in.original, *stand_in.copy, queue);
      if (queue == nullptr) return layer_->Forward_cpu(bottom_blobs_, top_blobs_);
      queue->BeginLayer();
      if (builtin_ != nullptr && builtin_->Enqueue(bottom_blobs_, top_blobs_, *queue)) return;
      layer_->Forward_gpu(bottom_blobs_, top_blobs_, queue->stream().native());
    });
    for (const Slot* top : tops_) top->owner->stale = false;
    RememberShapes();
  }
  ran = queue != nullptr && !Access::state(*layer_).lacks_gpu_forward ? Ran::kOnGpu : Ran::kOnCpu;
}

void Node::ShapeStandIns() {
  for (const StandIn& stand_in : stand_ins_) stand_in.copy->ReshapeLike(*stand_in.original);
}

bool Node::ShapesUnchanged() const {
  auto shape = shapes_.begin();
  const auto unchanged = [&](const Slot* slot) { return slot->blob.shape() == *shape++; };
  return std::ranges::all_of(bottoms_, unchanged) && std::ranges::all_of(tops_, unchanged);
}

void Node::RememberShapes() {
  shapes_.resize(bottoms_.size() + tops_.size());
  auto shape = shapes_.begin();
  for (const Slot* bottom : bottoms_) *shape++ = bottom->blob.shape();
  for (const Slot* top : tops_) *shape++ = top->blob.shape();
}

}  // namespace infer::internal
