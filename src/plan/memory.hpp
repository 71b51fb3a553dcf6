#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "src/plan/graph.hpp"

namespace infer::plan {

/// Where a value lies.
struct Placement {
  enum class Space {
    kArena,
    kSaved,     ///< Outlives the run, for later segments and for recomputation.
    kRestored,  ///< In the saved memory of an earlier run, which input number `slot` points to.
    kPipe,      ///< Never whole anywhere, and the back end's own affair.
  };

  Space space = Space::kArena;
  int slot = 0;
  std::size_t offset = 0;  // In bytes.
  // In elements, from pixel to pixel. More than the channels in part of a wider value.
  int stride = 0;

  /// Given where the spaces of a run start. A restored value must not be written.
  void* Address(void* arena, void* saved, std::span<const void* const> inputs) const {
    void* start = space == Space::kSaved ? saved : arena;
    if (space == Space::kRestored) start = const_cast<void*>(inputs[slot]);
    return static_cast<std::byte*>(start) + offset;
  }

  bool operator==(const Placement&) const = default;
};

struct MemoryPlan {
  std::vector<Placement> values;
  std::size_t arena_bytes = 0;
  std::size_t saved_bytes = 0;
};

/// Whether a convolution may write its result over the residual that it adds.
enum class Residuals { kKeep, kOverwrite };

/// Whether values whose lives do not overlap may have the same part of the arena.
enum class Reuse { kByLifetime, kNone };

/// Places every value of a finished graph.
/// - A Slice is part of its input, and so is a View unless its input has gaps that it cannot have.
/// - The inputs of a Concat or a Save are, where possible, written straight into their part of its
/// output.
/// - Element-wise work overwrites an operand that nothing needs afterwards.
/// - Values whose lives do not overlap share the arena, if `reuse` allows.
/// - A value that is `piped`, which only the next op may read, takes no room. The two ops run at
///   the same time.
MemoryPlan PlanMemory(const Graph& graph, Residuals residuals, const std::vector<bool>& piped,
                      Reuse reuse);

}  // namespace infer::plan
