#include "src/cpu/backend.hpp"

#include <glog/logging.h>

#include <algorithm>
#include <deque>
#include <map>
#include <optional>
#include <utility>

#include "src/core/allocate.hpp"
#include "src/core/denormals.hpp"
#include "src/core/stopwatch.hpp"
#include "src/cpu/convolution.hpp"
#include "src/cpu/pipeline.hpp"
#include "src/plan/passes.hpp"

namespace infer::cpu {
namespace {

bool Pipes(const Task& task) {
  return task.output.placement.space == plan::Placement::Space::kPipe;
}

}  // namespace

class Backend::Program final : public plan::Program {
 public:
  Program(plan::Graph graph, Backend& backend) : backend_(backend) {
    const Machine machine = backend.machine();
    const std::vector<bool> rectified = plan::FindRectified(graph);
    plan::FuseExpressions(graph);
    const std::vector<ConvolutionMethod> methods = ChooseMethods(graph, rectified, machine);
    const std::vector<bool> piped = ChoosePipes(graph, methods, machine);
    plan::PlacedGraph placed = plan::Place(std::move(graph), plan::Residuals::kOverwrite, piped);
    std::size_t shared_scratch = 0;
    std::vector<const RowStep*> stages;
    for (plan::PlacedOp& op : placed.ops) {
      const bool reads_rectified = !op.inputs.empty() && rectified[op.op.inputs[0]];
      const auto method =
          op.op.is<plan::Convolution>() ? methods[op.op.output] : ConvolutionMethod{};
      Entry& entry =
          entries_.emplace_back(Entry{{std::move(op), machine, reads_rectified, method}});
      entry.step = MakeStep(entry.task);
      if (!Pipes(entry.task) && stages.empty()) {
        thread_scratch_ = std::max(thread_scratch_, entry.step->thread_scratch());
        shared_scratch = std::max(shared_scratch, entry.step->shared_scratch());
        continue;
      }
      stages.push_back(&dynamic_cast<const RowStep&>(*entry.step));
      if (Pipes(entry.task)) continue;
      thread_scratch_ = std::max(thread_scratch_, entry.pipeline.emplace(stages).thread_scratch());
      stages.clear();
    }
    thread_scratch_ = RoundUp<std::size_t>(thread_scratch_, 32);
    footprint_ = {.arena = placed.arena_bytes,
                  .scratch = (machine.threads * thread_scratch_ + shared_scratch) * sizeof(float),
                  .saved = placed.saved_bytes};
    saved_ = std::move(placed.saved);
    VLOG(1) << "planned " << entries_.size() << " steps for the CPU ("
            << Name(backend.hardware_.isa) << ") in an arena of " << footprint_.arena << " bytes";
  }

  std::vector<PlanSummary::Step> Summary() const override {
    std::vector<PlanSummary::Step> summary;
    summary.reserve(entries_.size());
    for (const auto& [task, step, pipeline] : entries_)
      summary.push_back(task.Summary(step->method() + (Pipes(task) ? ", piped" : "")));
    return summary;
  }

  plan::Footprint footprint() const override { return footprint_; }
  plan::SavedValue saved(plan::ValueId value) const override { return saved_.at(value); }

  void Prepare() override {
    if (!packed_) {
      const internal::FlushDenormals flush;  // As on the workers, whichever thread packs a panel.
      for (const Entry& entry : entries_) entry.step->Prepare(backend_.pool_);
      packed_ = true;
    }
    backend_.arena_.Reserve(backend_, footprint_.arena);
    backend_.scratch_.Reserve(backend_, footprint_.scratch);
  }

  void Run(const plan::Bindings& bindings, std::vector<double>* seconds) override {
    inputs_.clear();
    outputs_.clear();
    for (const auto& [blob, saved] : bindings.inputs)
      inputs_.push_back(blob != nullptr ? blob->cpu_data() : saved);
    for (internal::Storage* output : bindings.outputs) {
      output->Discard();
      outputs_.push_back(static_cast<float*>(output->mutable_cpu_data()));
    }
    auto* scratch = static_cast<float*>(backend_.scratch_.data());
    const Context context{.inputs = inputs_,
                          .outputs = outputs_,
                          .saved = bindings.saved,
                          .arena = backend_.arena_.data(),
                          .shared_scratch = scratch + backend_.pool_.threads() * thread_scratch_,
                          .threads_scratch = scratch,
                          .floats_for_each_thread = thread_scratch_,
                          .pool = backend_.pool_};
    std::optional<internal::FlushDenormals> flush(std::in_place);
    for (const Entry& entry : entries_) {
      // The outputs come last, and are written all or none: an LSTM's state is two of them.
      if (bindings.cancellation.cancelled != nullptr && !entry.task.op.is<plan::Output>()) {
        flush.reset();  // The caller's code runs in the caller's floating-point mode.
        bindings.cancellation.ThrowIfRequested();
        flush.emplace();
      }
      VLOG(2) << "step: " << entry.step->method();
      if (entry.pipeline) {
        entry.pipeline->Run(context, seconds);
      } else if (!Pipes(entry.task)) {
        internal::Timed(seconds, [&] { entry.step->Run(context); });
      }
    }
  }

 private:
  struct Entry {
    Task task;
    std::unique_ptr<Step> step{};
    std::optional<Pipeline> pipeline{};  // That ends with this step.
  };

  Backend& backend_;
  std::deque<Entry> entries_;       // Steps refer to their tasks, which therefore must not move.
  std::size_t thread_scratch_ = 0;  // In floats.
  plan::Footprint footprint_;
  std::map<plan::ValueId, plan::SavedValue> saved_;
  bool packed_ = false;
  std::vector<const void*> inputs_;
  std::vector<float*> outputs_;
};

std::unique_ptr<plan::Program> Backend::Compile(plan::Graph graph) {
  return std::make_unique<Program>(std::move(graph), *this);
}

Machine Backend::machine() const { return {hardware_, *KernelsFor(hardware_.isa), threads()}; }

bool Backend::GainsFromInt8(const plan::Convolution& convolution, const plan::Extent& in,
                            const plan::Extent& out) const {
  return cpu::GainsFromInt8(convolution, in, out, machine());
}

std::shared_ptr<void> Backend::Allocate(std::size_t bytes) {
  return internal::AllocateZeroed(bytes);
}

Device Backend::RunLayer(Layer& layer, Bottoms bottom, Tops top) {
  layer.Forward_cpu(bottom, top);
  return device();
}

void Backend::Copy(const Blob& from, Blob& to) {
  internal::StorageOf(to).Discard();
  std::ranges::copy(from.cpu_span(), to.mutable_cpu_data());
}

}  // namespace infer::cpu
