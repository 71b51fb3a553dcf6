#pragma once

#include <deque>
#include <memory>

#include "src/core/pins.hpp"
#include "src/net/graph/wiring.hpp"
#include "src/net/run/run_record.hpp"
#include "src/net/run/runtime.hpp"

namespace infer::internal {

/// Knows where the values of each blob are, and who can see them.
///
/// A Forward fills a blob only if a caller or a plain layer can see it. The others are *stale*, and
/// are recomputed when someone asks. Asking *pins* a blob, and every later Forward fills it.
class BlobTracker {
 public:
  /// All three have to outlive it.
  BlobTracker(const Wiring& wiring, const format::Model& model, Runtime& runtime);
  BlobTracker(const BlobTracker&) = delete;
  BlobTracker& operator=(const BlobTracker&) = delete;

  /// Whether a caller can see it once a Forward has ended.
  bool is_visible(const BlobMemory& memory) const {
    return memory.is_output || of(memory).pins.any();
  }

  /// Whether a plain layer has ever asked to write to it without having it as a top.
  bool is_edited(const BlobMemory& memory) const { return of(memory).edited; }

  /// Changes whenever one of those two does.
  unsigned version() const { return version_; }

  const Pins& pins(const BlobMemory& memory) const { return of(memory).pins; }

  /// Its present values in the plan's layout, if a segment of this Forward has saved them.
  const SavedCopy* saved_copy(const BlobMemory& memory) const;

  /// To be called before the stages are run, or planned, in order.
  void ForgetSavedCopies();

  void NoteSaved(const BlobMemory& memory, const SavedCopy& copy) { of(memory).copy = copy; }

  /// Its values have changed, or will before the next segment runs.
  void NoteUnsaved(const BlobMemory& memory) { of(memory).copy.memory = nullptr; }

  void NoteFilled(const BlobMemory& memory) { of(memory).stale_since = nullptr; }
  void NoteLeftOut(const BlobMemory& memory, const std::shared_ptr<RunRecord>& run) {
    of(memory).stale_since = run;
  }

  /// Recomputes it if it is stale.
  void Refresh(const BlobMemory& memory);

  /// Runs a layer's own forward on fresh bottoms. To the blobs that are not its own, it is a
  /// caller.
  Device RunPlain(Node& node);

 private:
  /// What a blob is to the plain layer that is running.
  enum class Use { kNone, kBottom, kTop };

  struct Entry final : BlobWatcher {
    Entry(BlobTracker& owner, const BlobMemory& watched) : tracker(owner), memory(watched) {}

    void BeforeAccess(Intent intent, Side side) override {
      tracker.BeforeAccess(*this, intent, side);
    }
    void Unpin() override { tracker.Unpin(*this); }

    BlobTracker& tracker;
    const BlobMemory& memory;
    Pins pins;
    std::shared_ptr<RunRecord> stale_since;  // The run that left it out; null if it is filled.
    SavedCopy copy;
    Use use = Use::kNone;
    bool edited = false;
  };

  Entry& of(const BlobMemory& memory) { return entries_[memory.index]; }
  const Entry& of(const BlobMemory& memory) const { return entries_[memory.index]; }

  void BeforeAccess(Entry& entry, Intent intent, Side side);
  void Unpin(Entry& entry);
  void MarkUses(const Node& node, bool running);
  void Recompute(const BlobMemory& wanted, RunRecord& run);

  const format::Model& model_;
  Runtime& runtime_;
  std::deque<Entry> entries_;
  bool in_plain_layer_ = false;
  unsigned version_ = 0;
};

}  // namespace infer::internal
