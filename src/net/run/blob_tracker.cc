#include "src/net/run/blob_tracker.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "src/core/budget.hpp"
#include "src/core/shape.hpp"

namespace infer::internal {
namespace {

/// Whoever asks for more blobs than this after one Forward may be going through all of them, which
/// one by one would take half a Forward each.
constexpr int kMaxSingleRecomputations = 4;

/// Whether the blob still has as many values as it had in that run.
bool HasSameSize(const BlobMemory& memory, const RunRecord& run) {
  return CheckedCount(run.lowering->results.at(&memory).shape) == memory.blob().count();
}

}  // namespace

BlobTracker::BlobTracker(const Wiring& wiring, const format::Model& model, Runtime& runtime)
    : model_(model), runtime_(runtime) {
  for (const BlobMemory& memory : wiring.memories)
    memory.storage().Attach(entries_.emplace_back(*this, memory), runtime);
}

const SavedCopy* BlobTracker::saved_copy(const BlobMemory& memory) const {
  const Entry& entry = of(memory);
  const bool usable =
      entry.copy.memory && !entry.edited && entry.copy.saved.value.size() == memory.blob().count();
  return usable ? &entry.copy : nullptr;
}

void BlobTracker::ForgetSavedCopies() {
  for (Entry& entry : entries_) entry.copy.memory = nullptr;
}

void BlobTracker::Refresh(const BlobMemory& memory) {
  const std::shared_ptr<RunRecord> run = of(memory).stale_since;
  if (!run) return;
  // After a Forward that failed or was cancelled, the blobs hold no result.
  if (run->lowering && run->has_inputs()) Recompute(memory, *run);
  NoteFilled(memory);
}

void BlobTracker::Recompute(const BlobMemory& wanted, RunRecord& run) {
  std::vector<RunRecord::Target> targets = {{&wanted, &wanted.storage()}};
  if (!HasSameSize(wanted, run)) {
    // It has been reshaped since, and keeps as many of the values as it has room for.
    const Blob aside(run.lowering->results.at(&wanted).shape);
    auto* values = static_cast<float*>(wanted.storage().mutable_cpu_data());
    targets[0].storage = &StorageOf(aside);
    run.Recompute(targets, model_);
    std::copy_n(aside.cpu_data(), std::min(aside.count(), wanted.blob().count()), values);
    return;
  }
  if (++run.recomputations > kMaxSingleRecomputations) {
    std::vector<RunRecord::Target> all;
    std::size_t bytes = 0;
    for (const Entry& entry : entries_) {
      if (entry.stale_since.get() != &run || !HasSameSize(entry.memory, run)) continue;
      all.push_back({&entry.memory, &entry.memory.storage()});
      bytes += 2 * sizeof(float) * entry.memory.blob().count();  // They lie in the arena too.
    }
    // All that may take half of the memory that is left.
    if (MemoryInUse() + 2 * bytes < MemoryLimit()) targets = std::move(all);
  }
  run.Recompute(targets, model_);
  for (const RunRecord::Target& target : targets) NoteFilled(*target.memory);
}

Device BlobTracker::RunPlain(Node& node) {
  if (node.is_alias()) return node.Forward(*runtime_.backend());
  for (const NamedBlob* bottom : node.bottoms()) Refresh(*bottom->memory);
  for (const NamedBlob* top : node.tops()) {
    NoteFilled(*top->memory);
    NoteUnsaved(*top->memory);
  }
  MarkUses(node, true);
  try {
    const Device device = node.Forward(*runtime_.backend());
    MarkUses(node, false);
    return device;
  } catch (...) {
    MarkUses(node, false);
    throw;
  }
}

void BlobTracker::MarkUses(const Node& node, bool running) {
  in_plain_layer_ = running;
  for (const NamedBlob* bottom : node.bottoms())
    of(*bottom->memory).use = running ? Use::kBottom : Use::kNone;
  for (const NamedBlob* top : node.tops()) of(*top->memory).use = running ? Use::kTop : Use::kNone;
}

void BlobTracker::BeforeAccess(Entry& entry, Intent intent, Side side) {
  if (runtime_.actor() != Actor::kCaller && !in_plain_layer_) return;
  if (in_plain_layer_ && intent == Intent::kWrite && entry.use != Use::kTop &&
      !std::exchange(entry.edited, true)) {
    ++version_;
  }
  if (entry.use != Use::kNone) return;

  const RunRecord* run = entry.stale_since.get();
  const bool lost = in_plain_layer_ && run != nullptr && run->lowering && !run->has_inputs();
  Refresh(entry.memory);
  if (!is_visible(entry.memory)) ++version_;
  entry.pins.Note(intent, side);
  if (!lost) return;
  throw Error(fmt::format(
      R"(it reads the blob "{}", which a later layer computes. The last Forward did not keep that )"
      "blob, and this one has overwritten what it came from. Read it once before a Forward",
      entry.memory.owner->name));
}

void BlobTracker::Unpin(Entry& entry) {
  if (!entry.pins.any()) return;
  entry.pins.AssumeWritten(entry.memory.storage());
  entry.pins = {};
  if (!is_visible(entry.memory)) ++version_;
}

}  // namespace infer::internal
