#include "src/net/engine.hpp"

#include <fmt/format.h>
#include <glog/logging.h>

#include <algorithm>
#include <iterator>
#include <optional>
#include <utility>

#include "src/core/budget.hpp"
#include "src/core/errors.hpp"
#include "src/core/stopwatch.hpp"
#include "src/gpu/session.hpp"
#include "src/net/pixels.hpp"
#include "src/os/fork.hpp"

namespace infer::internal {

using Part = Segment::Part;

Engine::Engine(std::shared_ptr<const format::Model> model, std::vector<LayerFactory> factories,
               const NetOptions& options, cpu::Isa isa, const Engine* original)
    : model_(std::move(model)),
      factories_(std::move(factories)),
      runtime_(options, isa, original != nullptr ? &original->runtime_ : nullptr),
      wiring_(*model_, factories_, runtime_),
      weights_(runtime_) {
  for (const Node& node : wiring_.nodes) {
    At(node.spec().location, [&] { weights_.AddLayer(node.spec(), node.layer()); });
  }
  At(model_->origin,
     [&] { RequireWithinLimit(weights_.parameter_count() * sizeof(float), "the weights"); });
  for (const auto& [name, shape] : options.input_shapes) {
    if (std::ranges::count(wiring_.inputs.names, name) == 0) {
      throw LocatedError(model_->origin,
                         fmt::format(R"("{}" is not an input of the network, whose inputs are: {})",
                                     name, QuotedList(wiring_.inputs.names)));
    }
    wiring_.first_by_name.at(name)->blob.Reshape(shape);
  }
  Reshape();
  stages_ = FormStages(0, wiring_.nodes.size(), Part::kOfWholeRun);
  VLOG(1) << model_->origin << ": " << wiring_.nodes.size() << " layers in " << stages_.size()
          << " stages, on " << runtime_.device().name();
}

std::vector<Engine::Stage> Engine::FormStages(std::size_t first, std::size_t end, Part part) {
  std::vector<Stage> stages;
  std::vector<Node*> run;
  const auto end_run = [&] {
    if (run.empty()) return;
    stages.push_back({std::make_unique<Segment>(std::exchange(run, {}), part, weights_, runtime_)});
  };
  for (std::size_t i = first; i < end; ++i) {
    Node& node = wiring_.nodes[i];
    if (node.is_input()) continue;
    if (!runtime_.options().reference && node.lowers(runtime_.options())) {
      run.push_back(&node);
    } else {
      end_run();
      stages.push_back({nullptr, &node});
    }
  }
  end_run();
  return stages;
}

std::unique_ptr<Engine> Engine::Clone() {
  auto clone =
      std::make_unique<Engine>(model_, factories_, runtime_.options(), runtime_.isa(), this);
  {
    const std::scoped_lock lock(os::ForkSafeMutex(os::GlobalLock::kCloning));
    clone->weights_.ShareFrom(weights_);
  }
  for (std::size_t i = 0; i < wiring_.inputs.blobs.size(); ++i) {
    clone->wiring_.inputs.blobs[i]->ReshapeLike(*wiring_.inputs.blobs[i]);
  }
  clone->Reshape();
  return clone;
}

void Engine::ShareWeightsOf(Engine& source) {
  if (&source == this) return;
  const std::scoped_lock lock(os::ForkSafeMutex(os::GlobalLock::kCloning));
  At(source.model_->origin, [&] { weights_.ShareByName(source.weights_); });
}

void Engine::Reshape() {
  const Runtime::Busy busy(runtime_);
  for (Node& node : wiring_.nodes) node.Reshape();
}

void Engine::Prepare() {
  runtime_.Select();
  weights_.RequireGiven(0, wiring_.nodes.size());
  NoticeEditedWeights();
  Reshape();
  const Runtime::Busy busy(runtime_);
  for (const Stage& stage : stages_) {
    if (stage.segment) At(model_->origin, [&] { stage.segment->Prepare(); });
  }
}

void Engine::SetInputPixels(const Pixels& pixels, std::size_t input) {
  const std::vector<std::string>& names = wiring_.inputs.names;
  if (input >= names.size()) {
    throw Error(fmt::format("{} has no input {}: its inputs are {}", model_->origin, input,
                            QuotedList(names)));
  }
  runtime_.Select();
  const Slot& slot = *wiring_.first_by_name.at(names[input]);
  At(fmt::format(R"({}: input "{}")", model_->origin, names[input]), [&] {
    const plan::PixelBatch batch = CheckPixels(pixels, slot.blob);
    if (slot.blob.count() == 0) return;
    runtime_.backend()->WritePixels(batch, slot.memory());
    slot.pins.Fill(slot.memory());
  });
}

bool Engine::Forward(std::vector<double>* seconds, plan::Cancellation cancellation) {
  runtime_.Select();
  weights_.RequireGiven(0, wiring_.nodes.size());
  NoticeEditedWeights();
  return Run(stages_, Part::kOfWholeRun, seconds, cancellation);
}

bool Engine::ForwardFromTo(int start, int end, plan::Cancellation cancellation) {
  if (start < 0 || start > end || end >= std::ssize(wiring_.nodes)) {
    throw Error(fmt::format("cannot run layers {} to {}: {} has layers 0 to {}", start, end,
                            model_->origin, wiring_.nodes.size() - 1));
  }
  const auto computes = [](const Node& node) { return !node.is_input() && !node.is_alias(); };
  if (std::none_of(wiring_.nodes.begin(), wiring_.nodes.begin() + start, computes) &&
      std::none_of(wiring_.nodes.begin() + end + 1, wiring_.nodes.end(), computes)) {
    return Forward(nullptr, cancellation);
  }
  runtime_.Select();
  weights_.RequireGiven(start, end + 1);
  NoticeEditedWeights();
  if (start != partial_.start || end != partial_.end)
    partial_ = {start, end, FormStages(start, end + 1, Part::kOfPartialRun)};
  // A caller may have reshaped a blob before the first layer of the run.
  for (int i = 0; i < start; ++i) {
    if (wiring_.nodes[i].is_alias()) wiring_.nodes[i].Reshape();
  }
  return Run(partial_.stages, Part::kOfPartialRun, nullptr, cancellation);
}

bool Engine::Run(const std::vector<Stage>& stages, Part part, std::vector<double>* seconds,
                 plan::Cancellation cancellation) {
  const Runtime::Busy busy(runtime_);
  for (Node& node : wiring_.nodes) {
    node.ran = Node::Ran::kNot;
    if (node.is_input()) node.Reshape();  // A data layer's labels follow its pictures.
  }
  for (const Slot& slot : wiring_.slots) {
    if (slot.is_input || part == Part::kOfPartialRun) slot.pins.AssumeWritten(slot.memory());
  }
  try {
    At(model_->origin, [&] { RunStages(stages, part, seconds, cancellation); });
    return true;
  } catch (const plan::Cancelled&) {
    return false;
  } catch (...) {
    // The GPU's memory may have run out, and what was taken for this shape would block the next.
    for (const Slot& slot : wiring_.slots) {
      const bool only_copy =
          slot.owner->is_input && slot.memory().head() == SyncedMemory::Head::kAtGpu;
      if (!slot.owner->pins.on_device() && !only_copy) Access::DropDeviceCopy(slot.memory());
    }
    throw;
  }
}

void Engine::RunStages(const std::vector<Stage>& stages, Part part, std::vector<double>* seconds,
                       plan::Cancellation cancellation) {
  gpu::Session* session = last_session_ = runtime_.session();
  std::optional<gpu::Session::Work> work;
  if (session != nullptr) {
    session->ResetTraffic();
    work.emplace(*session, seconds != nullptr);
  }
  for (const Stage& stage : stages) {
    cancellation.ThrowIfRequested();
    if (stage.segment) {
      stage.segment->Run(seconds, cancellation);
      continue;
    }
    if (part == Part::kOfPartialRun) {
      for (const Slot* bottom : stage.node->bottoms()) bottom->owner->Refresh();
    }
    Timed(seconds, [&] { RunOwnForward(*stage.node); });
  }
  for (const Slot& slot : wiring_.slots) {
    if (!slot.is_input) slot.pins.Fill(slot.memory());
  }
  if (work) work->Finish();
}

void Engine::RunOwnForward(Node& node) {
  if (node.builtin() == nullptr) runtime_.running_plugin = &node;
  try {
    node.Forward(runtime_.layer_queue());
  } catch (...) {
    runtime_.running_plugin = nullptr;
    throw;
  }
  runtime_.running_plugin = nullptr;
}

PlanSummary Engine::Summarize() {
  runtime_.Select();
  Reshape();
  NoticeEditedWeights();
  const Runtime::Busy busy(runtime_);
  PlanSummary summary;
  plan::Footprint total;
  for (const Stage& stage : stages_) {
    if (!stage.segment) {
      summary.steps.push_back({"plain", {stage.node->index()}, stage.node->multiply_adds()});
    } else if (const plan::Program* program = stage.segment->program()) {
      std::ranges::move(program->Summary(), std::back_inserter(summary.steps));
      const plan::Footprint own = program->footprint();
      total = {std::max(total.arena, own.arena), std::max(total.scratch, own.scratch),
               total.saved + own.saved};
    }
  }
  summary.working_bytes = total.arena + total.scratch + total.saved;
  return summary;
}

RunReport Engine::Report() const {
  RunReport report;
  for (const Node& node : wiring_.nodes) {
    if (node.spec().inserted) continue;
    if (node.ran == Node::Ran::kOnGpu) report.layers_on_gpu.push_back(node.spec().name);
    if (node.ran == Node::Ran::kOnCpu) report.layers_on_cpu.push_back(node.spec().name);
  }
  if (last_session_ == nullptr) return report;
  report.device = Device::Gpu(last_session_->ordinal());
  report.device_description = last_session_->card().description();
  report.uploads = last_session_->uploads().copies;
  report.uploaded_bytes = last_session_->uploads().bytes;
  report.downloads = last_session_->downloads().copies;
  report.downloaded_bytes = last_session_->downloads().bytes;
  report.warnings = runtime_.GpuWarnings(last_session_->ordinal());
  return report;
}

float Engine::Loss() const {
  double loss = 0;
  for (const Node& node : wiring_.nodes) {
    if (node.ran == Node::Ran::kNot) continue;
    std::vector<float> weights = node.spec().loss_weights;
    if (weights.empty() && node.role() == layers::Role::kLoss) weights = {1};
    for (std::size_t i = 0; i < std::min(weights.size(), node.tops().size()); ++i) {
      if (weights[i] == 0) continue;
      for (const double value : node.tops()[i]->blob.cpu_span()) loss += weights[i] * value;
    }
  }
  return static_cast<float>(loss);
}

void Engine::NoticeEditedWeights() {
  if (runtime_.options().reference) return;
  const unsigned version = weights_.Settle();
  if (std::exchange(planned_weights_, version) == version) return;
  partial_ = {};
  for (const Stage& stage : stages_) {
    if (stage.segment) stage.segment->DropPlans();
  }
}

}  // namespace infer::internal
