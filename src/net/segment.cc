#include "src/net/segment.hpp"

#include <algorithm>
#include <iterator>
#include <set>
#include <utility>

#include "layers/common/builtin.hpp"
#include "src/core/budget.hpp"
#include "src/core/errors.hpp"
#include "src/plan/faults.hpp"
#include "src/plan/passes.hpp"

namespace infer::internal {
namespace {

/// Enough for the levels of an image pyramid. Plans share the arena and the packed weights.
constexpr int kMaxPlans = 16;

/// Whoever asks for more blobs than this after one Forward may be going through all of them, which
/// one by one would take half a Forward each.
constexpr int kMaxSingleRecomputations = 4;

const Shape& ShapeOf(const Slot* slot) { return slot->blob.shape(); }

bool IsEmpty(const Slot* slot) { return slot->blob.count() == 0; }

}  // namespace

Segment::Segment(std::vector<Node*> nodes, Part part, const WeightStore& weights, Runtime& runtime)
    : nodes_(std::move(nodes)), part_(part), weights_(weights), runtime_(runtime) {
  std::set<const Slot*> known;
  std::set<const Slot*> written;
  for (const Node* node : nodes_) {
    if (node->is_alias()) continue;
    for (const Slot* bottom : node->bottoms()) {
      if (known.insert(bottom->owner).second) imports_.push_back(bottom->owner);
    }
    for (const Slot* top : node->tops()) {
      Slot* slot = top->owner;
      known.insert(slot);
      if (written.insert(slot).second) written_.push_back(slot);
      if (part == Part::kOfWholeRun && slot->last_writer == node->index()) slot->home = this;
    }
    for (const Blob& blob : node->carried()) carried_.push_back(&Access::memory(blob));
  }
  for (const Slot* slot : imports_) inputs_.push_back(&slot->memory());
  inputs_.insert(inputs_.end(), carried_.begin(), carried_.end());
}

const plan::Program* Segment::program() {
  const Plan* plan = CurrentPlan();
  return plan != nullptr ? plan->program.get() : nullptr;
}

void Segment::Prepare() {
  if (Plan* plan = CurrentPlan()) {
    plan->program->Prepare();
    plan->prepared_ahead = true;
  }
}

void Segment::Run(std::vector<double>* seconds, plan::Cancellation cancellation) {
  if (part_ == Part::kOfPartialRun) std::ranges::for_each(imports_, &Slot::Refresh);
  for (Node* node : nodes_) node->Reshape();
  Plan* plan = CurrentPlan();
  if (plan == nullptr) {
    for (Node* node : nodes_) node->Forward(runtime_.layer_queue());
    return;
  }
  try {
    Execute(*plan, seconds, cancellation);
  } catch (const plan::Cancelled&) {
    throw;
  } catch (...) {
    // Memory may have run out, and the next shape may be smaller.
    backend_->Trim();
    last_run_ = {};
    throw;
  }
  const auto ran = runtime_.session() != nullptr ? Node::Ran::kOnGpu : Node::Ran::kOnCpu;
  for (Node* node : nodes_) node->ran = ran;
}

void Segment::Execute(Plan& plan, std::vector<double>* seconds, plan::Cancellation cancellation) {
  plan.program->Prepare();
  if (last_run_.backend != backend_) last_run_ = {backend_};
  last_run_.lowering.reset();
  last_run_.saved.Reserve(*backend_, plan.program->footprint().saved);
  outputs_ = carried_;
  for (const Slot* slot : plan.exports) outputs_.push_back(&slot->memory());
  Launch(*plan.program, {inputs_, outputs_, last_run_.saved.data(), cancellation}, seconds);

  last_run_.lowering = plan.lowering;
  last_run_.recomputations = 0;
  for (Slot* slot : written_) slot->stale = slot->stale || slot->home == this;
  for (Slot* slot : plan.exports) slot->stale = false;
}

void Segment::Launch(plan::Program& program, const plan::Bindings& bindings,
                     std::vector<double>* seconds) const {
  try {
    program.Run(bindings, seconds);
  } catch (const plan::LayerFault& fault) {
    const Node* node = *std::ranges::find(nodes_, fault.layer, &Node::index);
    throw LocatedError(node->spec().location, fault.what());
  }
}

void Segment::Recompute(Slot& wanted) {
  if (!last_run_.lowering) return;  // The last run failed.
  const auto shape_of = [this](const Slot* slot) {
    return last_run_.lowering->tensors.at(slot).shape;
  };
  const auto fits = [&](const Slot* slot) {
    return CheckedCount(shape_of(slot)) == slot->blob.count();
  };
  const auto fill = [&](const std::vector<Slot*>& slots, SyncedMemory* elsewhere) {
    plan::Graph graph = last_run_.lowering->graph;
    std::vector<SyncedMemory*> outputs;
    for (const Slot* slot : slots) {
      AddOutput(graph, static_cast<int>(outputs.size()),
                {last_run_.lowering->tensors.at(slot).value, slot->maker});
      outputs.push_back(elsewhere != nullptr ? elsewhere : &slot->memory());
    }
    plan::Optimize(graph);
    const std::unique_ptr<plan::Program> program = last_run_.backend->Compile(std::move(graph));
    program->Prepare();
    Launch(*program, {{}, outputs, last_run_.saved.data()}, nullptr);
    for (Slot* slot : slots) slot->stale = false;
  };

  if (!fits(&wanted)) {
    // It has been reshaped since, and keeps as many of the values as it has room for.
    const Blob aside(shape_of(&wanted));
    auto* values = static_cast<float*>(wanted.memory().mutable_cpu_data());
    fill({&wanted}, &Access::memory(aside));
    std::copy_n(aside.cpu_data(), std::min(aside.count(), wanted.blob.count()), values);
    return;
  }
  std::vector<Slot*> slots = {&wanted};
  if (++last_run_.recomputations > kMaxSingleRecomputations) {
    std::vector<Slot*> all;
    std::ranges::copy_if(written_, std::back_inserter(all), [&](const Slot* slot) {
      return slot->stale && slot->home == this && fits(slot);
    });
    // They lie in the arena too. All that may take half of the memory that is left.
    std::size_t bytes = 0;
    for (const Slot* slot : all) bytes += 2 * sizeof(float) * slot->blob.count();
    if (MemoryInUse() + 2 * bytes < MemoryLimit()) slots = std::move(all);
  }
  fill(slots, nullptr);
}

void Segment::AddOutput(plan::Graph& graph, int number, Result result) {
  plan::Op& op = graph.ops.emplace_back();
  op.primitive = plan::Output{number};
  op.inputs = {result.value};
  op.layers = {result.layer};
}

Segment::Plan* Segment::CurrentPlan() {
  if (auto backend = runtime_.backend(); backend != backend_) {
    DropPlans();
    backend_ = std::move(backend);
  }
  const auto cached = std::ranges::find_if(plans_, [&](const Plan& plan) {
    return std::ranges::equal(plan.import_shapes, imports_, {}, {}, ShapeOf);
  });
  if (cached != plans_.end()) {
    plans_.splice(plans_.begin(), plans_, cached);
    return &plans_.front();
  }
  if (std::ranges::any_of(imports_, IsEmpty) || std::ranges::any_of(written_, IsEmpty))
    return nullptr;

  plans_.push_front(NewPlan());
  int others = 0;
  plans_.remove_if([&](const Plan& plan) { return !plan.prepared_ahead && ++others > kMaxPlans; });
  return &plans_.front();
}

Segment::Plan Segment::NewPlan() const {
  std::vector<Shape> shapes(imports_.size());
  std::ranges::transform(imports_, shapes.begin(), ShapeOf);
  std::vector<Slot*> exports;
  std::ranges::copy_if(written_, std::back_inserter(exports), [&](const Slot* slot) {
    return part_ == Part::kOfPartialRun || slot->last_reader > nodes_.back()->index() ||
           (slot->kept() && slot->home == this);
  });
  const auto lowering = std::make_shared<const Lowering>(Lower());
  plan::Graph graph = lowering->graph;
  int number = 0;
  for (const Result& result : lowering->carried) AddOutput(graph, number++, result);
  for (const Slot* slot : exports)
    AddOutput(graph, number++, {lowering->tensors.at(slot).value, slot->maker});
  plan::Optimize(graph);
  return {std::move(shapes), lowering, std::move(exports), backend_->Compile(std::move(graph))};
}

Segment::Lowering Segment::Lower() const {
  plan::Builder builder([this](const Blob& weight) { return weights_.constant(weight); });
  std::map<const Slot*, plan::Tensor> tensors;
  std::vector<Result> carried;
  int inputs = 0;
  for (const Slot* slot : imports_) {
    builder.BeginLayer(slot->maker);
    tensors.emplace(slot, builder.Import(ShapeOf(slot), inputs++));
  }
  for (const Node* node : nodes_) {
    if (node->is_alias()) continue;
    std::vector<plan::Tensor> bottoms;
    std::vector<plan::Tensor> tops;
    for (const Slot* slot : node->bottoms())
      bottoms.push_back(tensors.at(slot->owner).Reshaped(ShapeOf(slot)));
    for (const Slot* slot : node->tops()) tops.push_back({ShapeOf(slot)});
    builder.BeginLayer(node->index());
    for (const Blob& blob : node->carried()) {
      bottoms.push_back(builder.Import(blob.shape(), inputs++));
      tops.push_back({blob.shape()});
    }
    At(node->spec().location, [&] { node->builtin()->Lower(builder, bottoms, tops); });
    auto top = tops.begin();
    for (const Slot* slot : node->tops()) tensors[slot->owner] = std::move(*top++);
    for (; top != tops.end(); ++top) carried.push_back({top->value, node->index()});
  }
  return {std::move(builder).Finish(), std::move(tensors), std::move(carried)};
}

}  // namespace infer::internal
