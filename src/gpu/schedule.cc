#include "src/gpu/schedule.hpp"

#include <algorithm>
#include <cstddef>
#include <utility>

namespace infer::gpu {
namespace {

bool Overlap(const plan::Operand& a, const plan::Operand& b) {
  if (a.placement.space != b.placement.space) return false;
  if (a.placement.offset > b.placement.offset) return Overlap(b, a);
  const std::size_t stride = a.placement.stride * a.element_bytes();
  const std::size_t width = a.c * a.element_bytes();
  const std::size_t distance = b.placement.offset - a.placement.offset;
  if (distance >= (a.pixels() - 1) * stride + width) return false;
  if (a.placement.stride != b.placement.stride || a.type != b.type) return true;
  // Slices of one wider value, such as the inputs of a Concat, interleave without touching.
  const std::size_t start = distance % stride;
  return start < width || start + b.c * b.element_bytes() > stride;
}

bool AnyOverlap(const std::vector<plan::Operand>& some, const std::vector<plan::Operand>& others) {
  return std::ranges::any_of(some, [&](const plan::Operand& one) {
    return std::ranges::any_of(others,
                               [&](const plan::Operand& other) { return Overlap(one, other); });
  });
}

struct Accesses {
  explicit Accesses(const plan::PlacedOp& placed) {
    const plan::Op& op = placed.op;
    if (op.is<plan::Concat, plan::Save, plan::View>()) {
      for (const auto& [from, to] : placed.Moves()) {
        reads.push_back(from);
        writes.push_back(to);
      }
      return;
    }
    reads = placed.inputs;
    if (!op.is<plan::Output>()) writes = {placed.output};
  }

  bool ConflictWith(const Accesses& other) const {
    return AnyOverlap(writes, other.reads) || AnyOverlap(reads, other.writes) ||
           AnyOverlap(writes, other.writes);
  }

  std::vector<plan::Operand> reads;
  std::vector<plan::Operand> writes;
};

}  // namespace

std::vector<Turn> Schedule(std::span<const plan::PlacedOp* const> ops, int streams) {
  std::vector<Accesses> accesses;
  std::vector<Turn> turns;
  std::vector<int> last(streams, -1);                    // The newest op on each stream.
  std::vector<std::vector<int>> awaited(streams, last);  // [waiting stream][other stream]
  for (int op = 0; op < std::ssize(ops); ++op) {
    accesses.emplace_back(*ops[op]);
    std::vector<int> needed(streams, -1);  // On each stream, the newest op that has to come first.
    for (int earlier = 0; earlier < op; ++earlier) {
      if (accesses[op].ConflictWith(accesses[earlier])) needed[turns[earlier].stream] = earlier;
    }

    // Following an op that it needs anyway costs nothing. Otherwise, take the longest idle stream.
    Turn turn{static_cast<int>(std::ranges::min_element(last) - last.begin())};
    int followed = -1;
    for (int stream = 0; stream < streams; ++stream) {
      if (needed[stream] != last[stream] || last[stream] <= followed) continue;
      followed = last[stream];
      turn.stream = stream;
    }
    for (int stream = 0; stream < streams; ++stream) {
      if (stream == turn.stream || needed[stream] <= awaited[turn.stream][stream]) continue;
      turn.waits_for.push_back(awaited[turn.stream][stream] = needed[stream]);
    }
    last[turn.stream] = op;
    turns.push_back(std::move(turn));
  }
  return turns;
}

}  // namespace infer::gpu
