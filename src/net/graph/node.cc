#include "src/net/graph/node.hpp"

#include <fmt/format.h>
#include <glog/logging.h>

#include <algorithm>
#include <map>
#include <utility>

#include "src/core/errors.hpp"
#include "src/core/layer_state.hpp"
#include "src/core/shape.hpp"
#include "src/format/prototxt.hpp"
#include "src/net/graph/registry.hpp"

namespace infer::internal {
namespace {

void CheckCount(std::string_view what, std::size_t count, int least, int most) {
  if (std::cmp_greater_equal(count, least) && std::cmp_less_equal(count, most)) return;
  const std::string allowed = least == most         ? std::to_string(least)
                              : most == Arity::kAny ? fmt::format("{} or more", least)
                                                    : fmt::format("{} to {}", least, most);
  throw Error(fmt::format(R"(it takes {} "{}", but has {})", allowed, what, count));
}

/// Here the fault may be the plug-in's as well as the prototxt's.
void RejectFieldsThatPluginLeft(const Params& params) {
  const std::vector<UnreadField> unread = UnreadFields(BlockOf(params));
  if (unread.empty()) return;
  throw LocatedError(unread[0].Location(), unread[0].Cause() + " (the plug-in does not read it)");
}

}  // namespace

std::unique_ptr<Layer> MakeLayer(const format::LayerSpec& spec, const LayerFactory& factory,
                                 const Params& params) {
  if (params.has("blobs"))
    params.Fail("blobs", "weights inside a prototxt are not supported; put them in a caffemodel");
  std::unique_ptr<Layer> layer = factory(params);
  if (!layer) throw Error("its factory returned no layer");
  LayerState& state = StateOf(*layer);
  state.name = spec.name;
  state.type = spec.type;
  state.bottom_names = spec.bottoms;
  state.top_names = spec.tops;
  state.inserted = spec.inserted;
  const Arity arity = layer->arity();
  CheckCount("bottom", spec.bottoms.size(), arity.min_bottoms, arity.max_bottoms);
  CheckCount("top", spec.tops.size(), arity.min_tops, arity.max_tops);
  return layer;
}

Node::Node(int index, const format::LayerSpec& spec, const LayerFactory& factory, CaffeFork fork,
           std::vector<NamedBlob*> bottoms, std::vector<NamedBlob*> tops, std::deque<Blob>& spares)
    : index_(index), spec_(spec), bottoms_(std::move(bottoms)), tops_(std::move(tops)) {
  for (NamedBlob* top : tops_) top_blobs_.push_back(&top->blob);
  ChooseStandIns(spares);
  InLayer(spec.location, [&] {
    const Params params = spec.NewParams();
    layer_ = MakeLayer(spec, factory, params);
    LayerState& state = StateOf(*layer_);
    state.fork = fork;
    for (const NamedBlob* bottom : bottoms_) state.bottom_grids.push_back(bottom->grid);
    ShapeStandIns();
    layer_->SetUp(bottom_blobs_);
    format::IgnoreHarmlessFields(params);
    if (!IsBuiltin(factory)) RejectFieldsThatPluginLeft(params);
    params.RejectUnread();
  });
  Reshape();
  PlaceTops();
  InLayer(spec.location, [&] { ReadTraits(); });
  if (role_ == Role::kData && tops_[0]->is_unsized()) FailUnsized(spec.location, spec.tops[0]);
}

void Node::ReadTraits() {
  const LayerTraits traits = layer_->traits();
  form_ = traits.form;
  role_ = traits.role;
  if (may_alias() && (bottoms_.empty() || tops_.empty()))
    throw Error("a layer of the form kAlias needs a bottom and a top");
  if (is_input() && (!bottoms_.empty() || tops_.empty()))
    throw Error("a layer that gives inputs needs a top, and can have no bottom");
  CheckTops();
}

void Node::PlaceTops() {
  const LayerState& state = StateOf(*layer_);
  for (NamedBlob* top : tops_) {
    top->grid = {.origin = index_};
    if (bottoms_.empty()) continue;
    const Shape& from = bottoms_[0]->blob.shape();
    const Shape& to = top->blob.shape();
    if (from.size() != 4 || to.size() != 4) continue;
    if (!state.top_grid && (from[2] != to[2] || from[3] != to[3])) continue;
    const PixelGrid::Axes own = state.top_grid.value_or(PixelGrid::Axes());
    const PixelGrid& before = state.bottom_grids[0];
    top->grid = {before.origin, {before.axes[0].Then(own[0]), before.axes[1].Then(own[1])}};
  }
}

void Node::ChooseStandIns(std::deque<Blob>& spares) {
  bottom_blobs_.clear();
  stand_ins_.clear();
  // An alias shares its memory by design, and needs a copy only where it runs in place.
  const auto key = [this](const NamedBlob* blob) -> const void* {
    if (is_alias()) return blob;
    return blob->memory;
  };
  std::map<const void*, const NamedBlob*> top_in;
  for (const NamedBlob* top : tops_) top_in.emplace(key(top), top);
  for (const NamedBlob* bottom : bottoms_) {
    bottom_blobs_.push_back(&bottom->blob);
    const auto top = top_in.find(key(bottom));
    if (top == top_in.end()) continue;
    if (spares.size() == stand_ins_.size()) spares.emplace_back();
    stand_ins_.push_back({&bottom->blob, &top->second->blob, &spares[stand_ins_.size()]});
    bottom_blobs_.back() = stand_ins_.back().copy;
  }
  reshaped_ = false;
}

bool Node::lowers(Device device) const {
  return form_ == Form::kLoweredOnCpu ? !device.is_gpu() : form_ != Form::kPlain;
}

void Node::Reshape() {
  if (reshaped_ && ShapesUnchanged()) return;
  reshaped_ = false;
  InLayer(spec_.location, [&] {
    ShapeStandIns();
    layer_->Reshape(bottom_blobs_, top_blobs_);
    CheckTops();
  });
  RememberShapes();
  // The shape of an unsized blob would pass for a scalar's.
  reshaped_ = std::ranges::none_of(bottoms_, &NamedBlob::is_unsized);
}

void Node::CheckTops() const {
  for (const auto& [original, top, copy] : stand_ins_) {
    if (top->shape() == copy->shape()) continue;
    throw Error(
        fmt::format("it cannot run in place, as it turns shape {} into {}; give its top "
                    "a name of its own",
                    Dimensions(copy->shape()), Dimensions(top->shape())));
  }
  if (!may_alias() || bottoms_[0]->is_unsized()) return;
  for (const Blob* top : top_blobs_) {
    if (top->count() == bottom_blobs_[0]->count()) continue;
    throw Error(fmt::format("a top of shape {} cannot be the memory of a bottom of shape {}",
                            Dimensions(top->shape()), Dimensions(bottom_blobs_[0]->shape())));
  }
}

Device Node::Forward(plan::Backend& backend) {
  Reshape();
  Device device = backend.device();
  if (is_alias()) return device;
  const auto unsized = std::ranges::find_if(bottoms_, &NamedBlob::is_unsized);
  if (unsized != bottoms_.end() && StateOf(*layer_).needs_sized_bottoms)
    FailUnsized(spec_.location, (*unsized)->memory->owner->name);
  VLOG(2) << "plain layer: " << spec_.name;
  InLayer(spec_.location, [&] {
    ShapeStandIns();
    for (const StandIn& stand_in : stand_ins_) backend.Copy(*stand_in.original, *stand_in.copy);
    device = backend.RunLayer(*layer_, bottom_blobs_, top_blobs_);
  });
  RememberShapes();
  return device;
}

void Node::ShapeStandIns() {
  for (const StandIn& stand_in : stand_ins_) stand_in.copy->ReshapeLike(*stand_in.original);
}

bool Node::ShapesUnchanged() const {
  auto shape = shapes_.begin();
  const auto unchanged = [&](const NamedBlob* named) { return named->blob.shape() == *shape++; };
  return std::ranges::all_of(bottoms_, unchanged) && std::ranges::all_of(tops_, unchanged);
}

void Node::RememberShapes() {
  shapes_.resize(bottoms_.size() + tops_.size());
  auto shape = shapes_.begin();
  for (const NamedBlob* bottom : bottoms_) *shape++ = bottom->blob.shape();
  for (const NamedBlob* top : tops_) *shape++ = top->blob.shape();
}

}  // namespace infer::internal
