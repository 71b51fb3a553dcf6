#include "src/net/run/segment.hpp"

#include <algorithm>
#include <set>
#include <utility>

namespace infer::internal {
namespace {

/// Enough for the levels of an image pyramid. Plans share the arena and the packed weights.
constexpr int kMaxPlans = 16;

}  // namespace

Segment::Segment(std::vector<Node*> nodes, std::vector<Demand>& demands, const RunContext& context)
    : nodes_(std::move(nodes)), context_(context) {
  std::set<const BlobMemory*> known;
  std::set<const BlobMemory*> written;
  for (const Node* node : nodes_) {
    if (node->is_alias()) continue;
    for (const NamedBlob* bottom : node->bottoms()) {
      if (known.insert(bottom->memory).second) imports_.push_back({bottom->memory, {}});
    }
    for (const NamedBlob* top : node->tops()) {
      known.insert(top->memory);
      if (written.insert(top->memory).second)
        written_.push_back({top->memory, std::exchange(demands[top->memory->index], {})});
    }
  }
  for (Port& port : imports_) port.saved = std::exchange(demands[port.memory->index].saved, true);
}

const plan::Program* Segment::Compile() {
  const Plan* plan = CurrentPlan();
  if (plan == nullptr) return nullptr;
  AnnounceSaves(*plan);
  return plan->program.get();
}

void Segment::Prepare() {
  if (Plan* plan = CurrentPlan()) {
    plan->program->Prepare();
    plan->prepared_ahead = true;
    AnnounceSaves(*plan);
  }
}

bool Segment::Run(std::vector<double>* seconds, plan::Cancellation cancellation) {
  Plan* plan = CurrentPlan();
  if (plan == nullptr) return false;
  try {
    Execute(*plan, seconds, cancellation);
  } catch (const plan::Cancelled&) {
    throw;
  } catch (...) {
    // Memory may have run out, and the next shape may be smaller.
    saved_->backend->Trim();
    saved_->buffer = {};
    ++saved_->runs;
    throw;
  }
  return true;
}

void Segment::Execute(Plan& plan, std::vector<double>* seconds, plan::Cancellation cancellation) {
  BlobTracker& blobs = context_.blobs;
  for (const Import& import : plan.imports) {
    if (!import.saved) blobs.Refresh(*import.memory);
  }
  plan.program->Prepare();
  last_run_->lowering = nullptr;
  ++saved_->runs;
  saved_->buffer.Reserve(*saved_->backend, plan.program->footprint().saved);
  BindInputs(plan);
  RunProgram(*plan.program, {sources_, plan.outputs, saved_->buffer.data(), cancellation}, seconds,
             context_.model);

  last_run_->lowering = plan.lowering;
  last_run_->recomputations = 0;
  for (const Port& port : written_)
    port.filled ? blobs.NoteFilled(*port.memory) : blobs.NoteLeftOut(*port.memory, last_run_);
  AnnounceSaves(plan);
}

void Segment::BindInputs(const Plan& plan) {
  sources_.clear();
  last_run_->inputs.clear();
  const auto bind_blob = [&](Storage& storage) {
    const plan::ValueId value = plan.lowering->inputs[sources_.size()];
    last_run_->inputs.push_back({saved_, saved_->runs, plan.program->saved(value)});
    sources_.push_back({.blob = &storage});
  };
  for (const Import& import : plan.imports) {
    if (import.saved) {
      last_run_->inputs.push_back(*context_.blobs.saved_copy(*import.memory));
      sources_.push_back({.saved = last_run_->inputs.back().data()});
    } else {
      bind_blob(import.memory->storage());
    }
  }
  for (const plan::GraphBuilder::State& state : plan.lowering->states)
    bind_blob(StorageOf(*state.blob));
}

void Segment::AnnounceSaves(const Plan& plan) {
  for (const Port& port : written_) context_.blobs.NoteUnsaved(*port.memory);
  for (const auto& [memory, value] : plan.saves)
    context_.blobs.NoteSaved(*memory, {saved_, saved_->runs, value});
}

void Segment::FollowBackend() {
  const std::shared_ptr<plan::Backend>& backend = context_.runtime.backend();
  if (saved_ && saved_->backend == backend) return;
  DropPlans();
  last_run_ = std::make_shared<RunRecord>(RunRecord{backend});
  saved_ = std::make_shared<SavedMemory>(SavedMemory{backend});
}

void Segment::FollowPins() {
  const BlobTracker& blobs = context_.blobs;
  if (std::exchange(pins_version_, blobs.version()) == blobs.version()) return;
  for (Port& port : written_) {
    const bool filled = port.demand.filled || (port.demand.final && blobs.is_visible(*port.memory));
    // A later segment has to see what a plain layer does to the blob in between.
    const bool saved = port.demand.saved && !(filled && blobs.is_edited(*port.memory));
    if (filled != port.filled || saved != port.saved) DropPlans();
    port.filled = filled;
    port.saved = saved;
  }
}

bool Segment::Fits(const Plan& plan) const {
  const auto is_current = [this](const Import& import) {
    const SavedCopy* copy = context_.blobs.saved_copy(*import.memory);
    return import.shape == import.memory->blob().shape() &&
           (copy != nullptr ? import.saved == copy->saved.value : !import.saved);
  };
  return plan.threads == saved_->backend->threads() &&
         std::ranges::all_of(plan.imports, is_current);
}

Segment::Plan* Segment::CurrentPlan() {
  FollowBackend();
  FollowPins();
  const auto cached = std::ranges::find_if(plans_, [this](const Plan& plan) { return Fits(plan); });
  if (cached != plans_.end()) {
    plans_.splice(plans_.begin(), plans_, cached);
    return &plans_.front();
  }
  const auto is_empty = [](const Port& port) { return port.memory->blob().count() == 0; };
  if (std::ranges::any_of(imports_, is_empty) || std::ranges::any_of(written_, is_empty))
    return nullptr;

  plans_.push_front(NewPlan());
  int others = 0;
  plans_.remove_if([&](const Plan& plan) { return !plan.prepared_ahead && ++others > kMaxPlans; });
  return &plans_.front();
}

plan::Int8Setting Segment::Int8SettingFor(const Lowering& lowering,
                                          const Quantization& quantization) const {
  plan::Int8Setting setting{.ranges = {lowering.graph.values.size(), nullptr},
                            .results = {},
                            .wants = quantization.Chooser(*saved_->backend)};
  const auto note_ranges = [&](const BlobMemory& memory, plan::ValueId value, int before_layer) {
    if (auto ranges = quantization.RangesOf(memory, before_layer, lowering.graph.values[value]))
      setting.ranges[value] = std::move(ranges);
  };
  for (std::size_t i = 0; i < imports_.size(); ++i)
    note_ranges(*imports_[i].memory, lowering.inputs[i], nodes_.front()->index());
  for (const auto& [memory, demand, filled, saved] : written_) {
    const plan::ValueId value = lowering.results.at(memory).value;
    note_ranges(*memory, value, nodes_.back()->index() + 1);
    if (demand.filled || demand.saved || (demand.final && memory->is_output))
      setting.results.push_back(value);
  }
  for (const plan::GraphBuilder::State& state : lowering.states)
    setting.results.push_back(state.next);
  return setting;
}

Segment::Plan Segment::NewPlan() const {
  Plan plan{{}, saved_->backend->threads(), nullptr};
  for (const Port& port : imports_) {
    Import& import =
        plan.imports.emplace_back(Import{port.memory, port.memory->blob().shape(), {}});
    if (const SavedCopy* copy = context_.blobs.saved_copy(*port.memory))
      import.saved = copy->saved.value;
  }
  {
    const Runtime::Scope scope(context_.runtime, Actor::kLowering);
    Lowering lowering = LowerLayers(nodes_, plan.imports, context_.weights);
    if (context_.quantization) lowering.int8 = Int8SettingFor(lowering, *context_.quantization);
    plan.lowering = std::make_shared<Lowering>(std::move(lowering));
  }

  plan::Graph graph = plan.lowering->graph;
  std::vector<std::pair<const BlobMemory*, plan::ValueId>> saves;
  const auto save = [&](const BlobMemory* memory) {
    const plan::ValueId value = plan.lowering->results.at(memory).value;
    const plan::Op op = plan::Op::Unary(plan::Save{}, value, memory->owner->maker);
    saves.emplace_back(memory, graph.Add(op, {static_cast<plan::Extent>(graph.values[value])}));
  };
  for (std::size_t i = 0; i < imports_.size(); ++i) {
    if (imports_[i].saved && !plan.imports[i].saved) save(imports_[i].memory);
  }
  for (const Port& port : written_) {
    if (port.saved) save(port.memory);
  }

  const auto fill = [&](Storage& storage, plan::ValueId value, int layer) {
    AddOutput(graph, value, static_cast<int>(plan.outputs.size()), layer);
    plan.outputs.push_back(&storage);
  };
  for (const plan::GraphBuilder::State& state : plan.lowering->states)
    fill(StorageOf(*state.blob), state.next, state.layer);
  for (const auto& [memory, demand, filled, saved] : written_) {
    if (filled)
      fill(memory->storage(), plan.lowering->results.at(memory).value, memory->owner->maker);
  }

  plan.lowering->Optimize(graph);
  plan.program = saved_->backend->Compile(std::move(graph));
  for (const auto& [memory, value] : saves)
    plan.saves.emplace_back(memory, plan.program->saved(value));
  return plan;
}

}  // namespace infer::internal
