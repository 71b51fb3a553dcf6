#include "src/net/run/runner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <iterator>
#include <utility>

#include "src/core/errors.hpp"
#include "src/core/stopwatch.hpp"

namespace infer::internal {

Runner::Runner(const format::Model& model, Wiring& wiring, WeightStore& weights, Runtime& runtime)
    : model_(model),
      wiring_(wiring),
      weights_(weights),
      runtime_(runtime),
      blobs_(wiring, model, runtime),
      whole_{.end = wiring.nodes.size()},
      ran_on_(wiring.nodes.size()) {}

void Runner::Update(Schedule& schedule) {
  const bool on_gpu = runtime_.backend()->device().is_gpu();
  if (schedule.on_gpu != on_gpu) {
    FormStages(schedule);
    schedule.on_gpu = on_gpu;
  }
  if (runtime_.options().reference) return;
  const unsigned version = weights_.Freeze();
  if (std::exchange(planned_weights_, version) != version) DropPlans();
  if (quantization_) quantization_->Bind(model_, wiring_, weights_, version);
}

void Runner::set_quantization(std::optional<Quantization> quantization) {
  quantization_ = std::move(quantization);
  DropPlans();
}

void Runner::DropPlans() {
  for (const Schedule* each : {&whole_, &partial_}) {
    for (const Stage& stage : each->stages) {
      if (stage.segment) stage.segment->DropPlans();
    }
  }
}

/// From the last layer to the first, so that each segment knows who reads what it writes.
void Runner::FormStages(Schedule& schedule) {
  const Device device = runtime_.backend()->device();
  std::vector<Demand> demands(wiring_.memories.size(), {.final = true});
  std::vector<Stage> stages;
  std::vector<Node*> run;
  const auto end_run = [&] {
    if (run.empty()) return;
    if (schedule.partial) std::ranges::fill(demands, Demand{.filled = true});
    std::ranges::reverse(run);
    stages.push_back(
        {std::make_unique<Segment>(std::exchange(run, {}), demands,
                                   RunContext{model_, weights_, runtime_, blobs_, quantization_})});
  };
  for (std::size_t i = schedule.end; i-- > schedule.first;) {
    Node& node = wiring_.nodes[i];
    if (node.is_input()) continue;
    if (!runtime_.options().reference && node.lowers(device)) {
      run.push_back(&node);
      continue;
    }
    end_run();
    stages.push_back({nullptr, &node});
    for (const NamedBlob* top : node.tops()) demands[top->memory->index] = {};
    for (const NamedBlob* bottom : node.bottoms()) demands[bottom->memory->index].filled = true;
  }
  end_run();
  std::ranges::reverse(stages);
  schedule.stages = std::move(stages);
}

void Runner::Reshape() {
  const Runtime::Scope scope(runtime_);
  for (Node& node : wiring_.nodes) node.Reshape();
}

template <class Visit>
void Runner::PlanStages(const Visit& visit) {
  Update(whole_);
  Reshape();
  const Runtime::Scope scope(runtime_);
  blobs_.ForgetSavedCopies();
  for (const Stage& stage : whole_.stages) {
    At(model_.origin, [&] { visit(stage); });
    if (stage.node == nullptr) continue;
    for (const NamedBlob* top : stage.node->tops()) blobs_.NoteUnsaved(*top->memory);
  }
}

void Runner::Prepare() {
  runtime_.Select();
  weights_.RequireGiven(0, wiring_.nodes.size());
  PlanStages([](const Stage& stage) {
    if (stage.segment) stage.segment->Prepare();
  });
}

void Runner::Summarize(PlanSummary& summary) {
  runtime_.Select();
  plan::Footprint total;
  PlanStages([&](const Stage& stage) {
    if (!stage.segment) {
      summary.steps.push_back(
          {"plain", {stage.node->index()}, stage.node->layer().traits().multiply_adds});
    } else if (const plan::Program* program = stage.segment->Compile()) {
      std::ranges::move(program->Summary(), std::back_inserter(summary.steps));
      const plan::Footprint own = program->footprint();
      total = {std::max(total.arena, own.arena), std::max(total.scratch, own.scratch),
               total.saved + own.saved};
    }
  });
  summary.working_bytes = total.arena + total.scratch + total.saved;
}

bool Runner::Forward(plan::Cancellation cancellation, StepTimes* times) {
  runtime_.Select();
  weights_.RequireGiven(0, wiring_.nodes.size());
  Update(whole_);
  const bool finished = Run(whole_, cancellation, times != nullptr ? &times->seconds : nullptr);
  if (times != nullptr) last_backend_->Report(*times);
  return finished;
}

bool Runner::ForwardFromTo(int start, int end, plan::Cancellation cancellation) {
  if (start < 0 || start > end || end >= std::ssize(wiring_.nodes)) {
    throw Error(fmt::format("cannot run layers {} to {}: {} has layers 0 to {}", start, end,
                            model_.origin, wiring_.nodes.size() - 1));
  }
  const auto computes = [](const Node& node) { return !node.is_input() && !node.is_alias(); };
  if (std::none_of(wiring_.nodes.begin(), wiring_.nodes.begin() + start, computes) &&
      std::none_of(wiring_.nodes.begin() + end + 1, wiring_.nodes.end(), computes)) {
    return Forward(cancellation);
  }
  const std::size_t first = start;
  const std::size_t past = end + 1;
  runtime_.Select();
  weights_.RequireGiven(first, past);
  if (first != partial_.first || past != partial_.end) partial_ = {first, past, true};
  Update(partial_);
  // A caller may have reshaped a blob before the first layer of the run.
  for (int i = 0; i < start; ++i) {
    if (wiring_.nodes[i].is_alias()) wiring_.nodes[i].Reshape();
  }
  return Run(partial_, cancellation, nullptr);
}

bool Runner::Run(const Schedule& schedule, plan::Cancellation cancellation,
                 std::vector<double>* seconds) {
  const Runtime::Scope scope(runtime_);
  last_backend_ = runtime_.backend().get();
  std::ranges::fill(ran_on_, std::nullopt);
  for (Node& node : wiring_.nodes) {
    if (node.is_input()) node.Reshape();  // A data layer's labels follow its pictures.
  }
  for (const BlobMemory& memory : wiring_.memories) {
    if (memory.is_input || schedule.partial) blobs_.pins(memory).AssumeWritten(memory.storage());
  }
  blobs_.ForgetSavedCopies();
  const auto forward = [&] {
    for (const Stage& stage : schedule.stages) RunStage(stage, cancellation, seconds);
    for (const BlobMemory& memory : wiring_.memories) {
      if (!memory.is_input) blobs_.pins(memory).Fill(memory.storage());
    }
  };
  try {
    At(model_.origin, [&] { runtime_.RunForward(std::cref(forward), seconds != nullptr); });
    return true;
  } catch (const plan::Cancelled&) {
    return false;
  } catch (...) {
    // The GPU's memory may have run out, and what was taken for this shape would block the next.
    for (const BlobMemory& memory : wiring_.memories) {
      const bool only_copy = memory.is_input && memory.storage().head() == Storage::Head::kAtGpu;
      if (!blobs_.pins(memory).on_device() && !only_copy) memory.storage().DropDeviceCopy();
    }
    throw;
  }
}

void Runner::RunStage(const Stage& stage, plan::Cancellation cancellation,
                      std::vector<double>* seconds) {
  cancellation.ThrowIfRequested();
  if (!stage.segment)
    return Timed(seconds, [&] { ran_on_[stage.node->index()] = blobs_.RunPlain(*stage.node); });
  for (Node* node : stage.segment->nodes()) node->Reshape();
  const bool planned = stage.segment->Run(seconds, cancellation);
  const Device device = last_backend_->device();
  for (Node* node : stage.segment->nodes())
    ran_on_[node->index()] = planned ? device : blobs_.RunPlain(*node);
}

RunReport Runner::Report() const {
  RunReport report;
  for (const Node& node : wiring_.nodes) {
    const std::optional<Device>& device = ran_on_[node.index()];
    if (!device || node.spec().inserted) continue;
    (device->is_gpu() ? report.layers_on_gpu : report.layers_on_cpu).push_back(node.spec().name);
  }
  if (last_backend_ != nullptr) last_backend_->Report(report);
  return report;
}

float Runner::Loss() const {
  double loss = 0;
  for (const Node& node : wiring_.nodes) {
    if (!ran_on_[node.index()]) continue;
    std::vector<float> weights = node.spec().loss_weights;
    if (weights.empty() && node.role() == Role::kLoss) weights = {1};
    for (std::size_t i = 0; i < std::min(weights.size(), node.tops().size()); ++i) {
      if (weights[i] == 0) continue;
      for (const double value : node.tops()[i]->blob.cpu_span()) loss += weights[i] * value;
    }
  }
  return static_cast<float>(loss);
}

}  // namespace infer::internal
