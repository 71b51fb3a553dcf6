#include "src/plan/memory.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <ranges>
#include <span>
#include <utility>

namespace infer::plan {
namespace {

std::size_t WholeCacheLines(std::size_t bytes) { return (bytes + 63) / 64 * 64; }

/// A value as a part of the value that owns its memory, which may be itself.
struct Region {
  ValueId owner = kNoValue;
  int offset = 0;  // In elements, as is the stride.
  int stride = 0;
};

std::vector<Region> FindRegions(const Graph& graph) {
  std::vector<Region> regions(graph.values.size());
  std::vector<bool> movable(graph.values.size());
  std::vector<bool> is_input(graph.values.size());
  for (const Op& op : graph.ops) {
    if (op.is<Output>()) continue;
    regions[op.output] = {.owner = op.output, .stride = graph.values[op.output].c};
    movable[op.output] = !op.is<Input, Restore, Slice, View>();
    is_input[op.output] = op.is<Input>();
  }
  // Backwards, so that a Concat has its own region before its inputs get theirs inside it.
  for (const Op& op : std::views::reverse(graph.ops)) {
    if (!op.is<Concat, Save>()) continue;
    if (op.is<Save>() && is_input[op.inputs[0]]) regions[op.output] = regions[op.inputs[0]];
    Region next = regions[op.output];
    for (const ValueId input : op.inputs) {
      if (movable[input]) regions[input] = next;
      movable[input] = false;
      next.offset += graph.values[input].c;
    }
  }
  for (const Op& op : graph.ops) {
    if (!op.is<Slice>() && !op.is<View>()) continue;
    Region region = regions[op.inputs[0]];
    const Extent& from = graph.values[op.inputs[0]];
    const Extent& to = graph.values[op.output];
    if (const auto* slice = std::get_if<Slice>(&op.primitive)) {
      region.offset += slice->first_channel;
    } else if (from.c != to.c) {
      if (region.stride != from.c) continue;
      region.stride = to.c;
    }
    regions[op.output] = region;
  }
  return regions;
}

/// The inputs that an op reads only at the element that it is about to write.
std::span<const ValueId> OverwritableInputs(const Op& op, Residuals residuals) {
  if (op.is<Affine, Eltwise, Expression, Call>()) return op.inputs;
  if (op.convolution() != nullptr && residuals == Residuals::kOverwrite)
    return std::span(op.inputs).subspan(1);
  return {};
}

/// Hands out ranges of one buffer: the lowest that is free, to keep the working set small.
class Arena {
 public:
  std::size_t Take(std::size_t size) {
    auto gap = gaps_.extract(std::ranges::find_if(
        gaps_, [size](const auto& range) { return range.second - range.first >= size; }));
    const std::size_t offset = std::exchange(gap.key(), gap.key() + size);
    if (gap.key() < gap.mapped()) gaps_.insert(std::move(gap));
    taken_[offset] = offset + size;
    size_ = std::max(size_, offset + size);
    return offset;
  }

  void Return(std::size_t offset) {
    const auto join_next = [this](auto gap) {
      if (const auto next = gaps_.extract(gap->second)) gap->second = next.mapped();
    };
    const auto gap = gaps_.insert(taken_.extract(offset)).position;
    join_next(gap);
    if (gap != gaps_.begin()) join_next(std::prev(gap));
  }

  std::size_t size() const { return size_; }

 private:
  // From where each range starts to where it ends.
  std::map<std::size_t, std::size_t> taken_;
  std::map<std::size_t, std::size_t> gaps_ = {{0, std::numeric_limits<std::size_t>::max()}};
  std::size_t size_ = 0;
};

class Planner {
 public:
  Planner(const Graph& graph, Residuals residuals, const std::vector<bool>& piped, Reuse reuse)
      : graph_(graph),
        residuals_(residuals),
        piped_(piped),
        reuse_(reuse),
        regions_(FindRegions(graph)),
        blocks_(graph.values.size()) {
    for (const Op& op : graph.ops) {
      for (const ValueId input : op.inputs) BlockOf(input).last_use = &op;
      if (op.output != kNoValue) BlockOf(op.output).last_use = &op;
      if (op.is<Input, Save>()) BlockOf(op.output).space = Placement::Space::kSaved;
      if (const auto* restore = std::get_if<Restore>(&op.primitive)) {
        BlockOf(op.output) = {
            .placed = true, .space = Placement::Space::kRestored, .slot = restore->slot};
      }
    }
  }

  MemoryPlan Run() {
    MemoryPlan plan{.values = std::vector<Placement>(graph_.values.size())};
    for (const Op& op : graph_.ops) {
      reading_.insert(reading_.end(), op.inputs.begin(), op.inputs.end());
      if (op.output != kNoValue) {
        const Region& region = regions_[op.output];
        if (!piped_.empty() && piped_[op.output]) {
          plan.values[op.output] = {.space = Placement::Space::kPipe, .stride = region.stride};
          continue;
        }
        Block& block = BlockOf(op.output);
        if (!block.placed) Place(block, op);
        const std::size_t within = region.offset * graph_.values[op.output].element_bytes();
        plan.values[op.output] = {block.space, block.slot, block.offset + within, region.stride};
      }
      for (const ValueId input : reading_) {
        Block& block = BlockOf(input);
        if (reuse_ == Reuse::kByLifetime && block.last_use <= &op &&
            std::exchange(block.in_arena, false)) {
          arena_.Return(block.offset);
        }
      }
      reading_.clear();
    }
    plan.arena_bytes = arena_.size();
    plan.saved_bytes = saved_.size();
    return plan;
  }

 private:
  /// The memory of an owner and of all its regions.
  struct Block {
    const Op* last_use = nullptr;
    bool placed = false;
    bool in_arena = false;  // Holds its range of the arena now.
    Placement::Space space = Placement::Space::kArena;
    int slot = 0;
    std::size_t offset = 0;
  };

  Block& BlockOf(ValueId value) { return blocks_[regions_[value].owner]; }

  void Place(Block& block, const Op& op) {
    const std::size_t size = WholeCacheLines(graph_.values[regions_[op.output].owner].bytes());
    block.placed = true;
    if (block.space == Placement::Space::kSaved) {
      block.offset = saved_.Take(size);
      return;
    }
    block.in_arena = true;
    for (const ValueId input : OverwritableInputs(op, residuals_)) {
      if (!CanOverwrite(op, input)) continue;
      block.offset = BlockOf(input).offset;
      BlockOf(input).in_arena = false;
      return;
    }
    block.offset = arena_.Take(size);
  }

  bool CanOverwrite(const Op& op, ValueId input) {
    const auto in_same_block = [&](ValueId other) { return regions_[other].owner == input; };
    return regions_[input].owner == input && regions_[op.output].owner == op.output &&
           graph_.values[input] == graph_.values[op.output] && BlockOf(input).in_arena &&
           BlockOf(input).last_use == &op && std::ranges::count_if(reading_, in_same_block) == 1;
  }

  const Graph& graph_;
  Residuals residuals_;
  const std::vector<bool>& piped_;
  Reuse reuse_;
  std::vector<Region> regions_;
  std::vector<Block> blocks_;     // By owner.
  std::vector<ValueId> reading_;  // The inputs of the present op, and of those that pipe into it.
  Arena arena_;
  Arena saved_;
};

}  // namespace

MemoryPlan PlanMemory(const Graph& graph, Residuals residuals, const std::vector<bool>& piped,
                      Reuse reuse) {
  return Planner(graph, residuals, piped, reuse).Run();
}

}  // namespace infer::plan
