#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "src/net/run/lowering.hpp"
#include "src/plan/backend.hpp"

namespace infer::internal {

/// Where a segment's runs leave their inputs, and the values that later segments read.
struct SavedMemory {
  std::shared_ptr<plan::Backend> backend;
  plan::Buffer buffer{};
  std::uint64_t runs = 0;  // Each overwrites what the one before left.
};

/// A value that one run has left there.
struct SavedCopy {
  std::shared_ptr<const SavedMemory> memory;
  std::uint64_t run = 0;
  plan::SavedValue saved{};

  bool is_intact() const { return memory && memory->runs == run; }
  const void* data() const { return static_cast<std::byte*>(memory->buffer.data()) + saved.offset; }
};

/// All that it takes to compute a blob of a segment's last run again: its layers with the weights
/// of the time, and its inputs. The state that a layer carries is among those, so recomputing does
/// not advance it.
struct RunRecord {
  /// A blob to compute, and where to put it.
  struct Target {
    const BlobMemory* memory;
    Storage* storage;
  };

  std::shared_ptr<plan::Backend> backend;
  std::shared_ptr<const Lowering> lowering{};  // Null if that run did not finish.
  std::vector<SavedCopy> inputs{};
  int recomputations = 0;

  /// False once an earlier segment that it has read from has run again.
  bool has_inputs() const;

  /// Needs a lowering and the inputs.
  void Recompute(std::span<const Target> targets, const format::Model& model) const;
};

}  // namespace infer::internal
