#include "src/gpu/program.hpp"

#include <glog/logging.h>

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>

namespace infer::gpu {
namespace {

/// Enough for the branches of an Inception module.
constexpr int kMostStreams = 4;

/// Whether independent branches are worth running side by side. That takes an arena in which no
/// memory is used twice, as reuse would chain them together again. The kernels of a graph that is
/// too large for this fill the card one at a time.
bool MayBranch(const plan::Graph& graph, std::size_t card_bytes) {
  constexpr std::size_t kMostBytes = std::size_t{128} << 20;
  constexpr std::size_t kMostOps = 1500;
  std::size_t bytes = 0;
  bool forks = false;
  std::vector<int> readers(graph.values.size());
  for (const plan::Op& op : graph.ops) {
    if (op.output != plan::kNoValue && !op.is<plan::View, plan::Concat, plan::Restore>())
      bytes += graph.values[op.output].bytes();
    if (op.is<plan::Convolution>() || op.is<plan::Pooling>()) forks |= ++readers[op.inputs[0]] > 1;
  }
  return forks && graph.ops.size() <= kMostOps && bytes <= std::min(kMostBytes, card_bytes / 32);
}

/// What a step needs on the GPU besides the arena and the scratch memory, if it has none of it yet.
std::size_t OwnBytes(const plan::PlacedOp& op) {
  if (op.op.is<plan::Input>()) return sizeof(float) * op.output.size() + op.output.bytes();
  if (op.op.is<plan::Output>()) return sizeof(float) * op.inputs[0].size();
  const auto* convolution = std::get_if<plan::Convolution>(&op.op.primitive);
  if (convolution == nullptr) return 0;
  return op.output.element_bytes() * op.inputs[0].c / convolution->groups * op.output.c *
         convolution->window.y.kernel * convolution->window.x.kernel;
}

double FastestReplay(Stream& stream, Recording& recording) {
  double seconds = std::numeric_limits<double>::infinity();
  for (int i = 0; i < 3; ++i)
    seconds = std::min(seconds, stream.Time([&] { recording.Enqueue(); }));
  return seconds;
}

}  // namespace

Program::Program(plan::Graph graph, Backend& backend)
    : backend_(backend),
      session_(*backend.session()),
      may_branch_(MayBranch(graph, session_.card().info().memory_bytes)) {
  // A library writes its result before our kernel adds the residual.
  plan::PlacedGraph placed =
      plan::Place(std::move(graph), plan::Residuals::kKeep, {},
                  may_branch_ ? plan::Reuse::kNone : plan::Reuse::kByLifetime);
  footprint_ = {.arena = placed.arena_bytes, .saved = placed.saved_bytes};
  saved_ = std::move(placed.saved);
  for (plan::PlacedOp& op : placed.ops) steps_.emplace_back(std::move(op));
  VLOG(1) << "planned " << steps_.size() << " steps for GPU " << session_.ordinal()
          << " in an arena of " << footprint_.arena << " bytes";
}

std::vector<PlanSummary::Step> Program::Summary() const {
  std::vector<PlanSummary::Step> summary;
  summary.reserve(steps_.size());
  for (const Step& step : steps_) summary.push_back(step.Summary());
  return summary;
}

void Program::Prepare() {
  Session::Work work(session_);
  // The arena comes first, since nothing runs without it, and a method can do with less workspace.
  backend_.arena_.Reserve(backend_, footprint_.arena);
  if (scratch_offsets_.empty()) {
    ChooseMethods();
    ChooseStreams();
  }
  backend_.scratch_.Reserve(backend_, footprint_.scratch);
  work.Finish();
}

void Program::ChooseMethods() {
  std::size_t promised = 0;
  for (std::size_t i = 0; i < steps_.size(); ++i) {
    if (i >= chosen_ || !steps_[i].op().op.is<plan::Convolution>())
      promised += OwnBytes(steps_[i].op());
  }
  const plan::Buffer& arena = backend_.arena_;
  for (; chosen_ < steps_.size(); ++chosen_) {
    Step& step = steps_[chosen_];
    const std::size_t scratch = std::max(footprint_.scratch, backend_.scratch_.bytes());
    step.Prepare(session_, backend_.chooser_,
                 {.spare = {static_cast<std::byte*>(arena.data()), arena.bytes()},
                  .scratch_bytes = scratch,
                  .promised_bytes = promised + scratch - backend_.scratch_.bytes()});
    footprint_.scratch = std::max(footprint_.scratch, step.scratch_bytes());
    if (step.op().op.is<plan::Convolution>()) promised -= OwnBytes(step.op());
  }
  backend_.chooser_.Save();
}

void Program::ChooseStreams() {
  std::vector<std::size_t> offsets = {0};
  if (may_branch_) {
    std::vector<const plan::PlacedOp*> ops(steps_.size());
    std::ranges::transform(steps_, ops.begin(), [](const Step& step) { return &step.op(); });
    std::vector<Turn> turns = Schedule(ops, kMostStreams);
    // Each stream has scratch memory of its own.
    std::vector<std::size_t> ends(kMostStreams + 1);
    for (std::size_t i = 0; i < steps_.size(); ++i) {
      std::size_t& bytes = ends[turns[i].stream + 1];
      bytes = std::max(bytes, ScratchPart(steps_[i].scratch_bytes()));
    }
    std::partial_sum(ends.begin(), ends.end(), ends.begin());
    if (ends.back() <= std::min(backend_.workspace_limit_, session_.card().FreeBytes() / 4)) {
      turns_ = std::move(turns);
      footprint_.scratch = ends.back();
      offsets = std::move(ends);
    }
  }
  scratch_offsets_ = std::move(offsets);
}

void Program::Run(const plan::Bindings& bindings, std::vector<double>* seconds) {
  if (steps_.empty()) return;
  Session::Work work(session_);
  Bind(bindings);
  if (seconds != nullptr) {
    Stream& stream = session_.stream();
    for (std::size_t i = 0; i < steps_.size(); ++i)
      seconds->push_back(stream.Time([&] { Enqueue(i, stream); }));
  } else {
    EnqueueOrReplay();
  }
  for (const Step& step : steps_) step.Check(session_);
  work.Finish();
}

void Program::Bind(const plan::Bindings& bindings) {
  frame_.inputs.clear();
  frame_.outputs.clear();
  const std::shared_ptr<internal::DeviceMemory> gpu = backend_.session();
  for (const auto& [blob, saved] : bindings.inputs)
    frame_.inputs.push_back(blob != nullptr ? blob->gpu_data(gpu) : saved);
  for (internal::Storage* output : bindings.outputs) {
    output->Discard();
    frame_.outputs.push_back(output->mutable_gpu_data(gpu));
  }
  frame_.saved = bindings.saved;
  frame_.arena = backend_.arena_.data();
  frame_.scratch = backend_.scratch_.data();
}

/// The first run at some addresses shows that they may recur. The second is recorded as a CUDA
/// Graph, which later ones replay with a single call.
void Program::EnqueueOrReplay() {
  if (frame_ != last_frame_) {
    recording_.reset();
    tried_recording_ = false;
    EnqueueAll();
    last_frame_ = frame_;
    return;
  }
  if (!std::exchange(tried_recording_, true)) {
    recording_ = Record();
    VLOG(1) << (recording_ ? "recorded a CUDA Graph"
                           : "cannot record a CUDA Graph; launching step by step");
  }
  recording_ ? recording_->Enqueue() : EnqueueAll();
}

void Program::Enqueue(std::size_t step, Stream& stream) const {
  VLOG(2) << "step: " << steps_[step].method();
  const std::size_t offset = scratch_offsets_[turns_.empty() ? 0 : turns_[step].stream];
  steps_[step].Enqueue(stream, frame_, static_cast<std::byte*>(frame_.scratch) + offset);
}

void Program::EnqueueAll() const {
  for (std::size_t i = 0; i < steps_.size(); ++i) Enqueue(i, session_.stream());
}

std::unique_ptr<Recording> Program::Record() const {
  std::unique_ptr<Recording> in_order = session_.stream().Record([this] { EnqueueAll(); });
  // Such a program, as with an LSTM's state, cannot be run a second time for comparison.
  const bool overwrites_input = std::ranges::any_of(frame_.outputs, [&](const void* output) {
    return std::ranges::count(frame_.inputs, output) > 0;
  });
  if (!in_order || turns_.empty() || overwrites_input) return in_order;

  std::unique_ptr<Recording> branching = RecordBranches();
  if (!branching || OutputsOf(*branching) != OutputsOf(*in_order)) {
    VLOG(1) << "dropped the CUDA Graph with branches: "
            << (branching ? "its results differ" : "it cannot be recorded");
    return in_order;
  }
  Stream& stream = session_.stream();
  if (backend_.tune_ && FastestReplay(stream, *in_order) < FastestReplay(stream, *branching))
    return in_order;
  return branching;
}

std::unique_ptr<Recording> Program::RecordBranches() const {
  std::vector<Stream*> streams(kMostStreams);
  for (int i = 0; i < kMostStreams; ++i) streams[i] = &session_.stream(i);
  Stream& main = *streams[0];
  const std::unique_ptr<Event> seam = main.NewEvent();
  std::vector<std::unique_ptr<Event>> done(steps_.size());
  for (const Turn& turn : turns_) {
    for (const int step : turn.waits_for) {
      if (!done[step]) done[step] = main.NewEvent();
    }
  }
  return main.Record([&] {
    main.Signal(*seam);
    for (int i = 1; i < kMostStreams; ++i) streams[i]->Wait(*seam);
    for (std::size_t i = 0; i < steps_.size(); ++i) {
      Stream& stream = *streams[turns_[i].stream];
      for (const int step : turns_[i].waits_for) stream.Wait(*done[step]);
      Enqueue(i, stream);
      if (done[i]) stream.Signal(*done[i]);
    }
    for (int i = 1; i < kMostStreams; ++i) {
      streams[i]->Signal(*seam);
      main.Wait(*seam);
    }
  });
}

std::vector<std::byte> Program::OutputsOf(Recording& recording) const {
  Stream& stream = session_.stream();
  stream.Fill(frame_.arena, kPoisonByte, footprint_.arena);
  recording.Enqueue();
  stream.Synchronize();
  std::vector<std::byte> bytes;
  for (const Step& step : steps_) {
    const auto* output = std::get_if<plan::Output>(&step.op().op.primitive);
    if (output == nullptr) continue;
    const std::size_t size = sizeof(float) * step.op().inputs[0].size();
    bytes.resize(bytes.size() + size);
    session_.card().Download(frame_.outputs[output->slot], &bytes[bytes.size() - size], size);
  }
  return bytes;
}

}  // namespace infer::gpu
