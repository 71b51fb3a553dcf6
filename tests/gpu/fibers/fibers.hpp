#pragma once

// Runs the threads of a CUDA block on the host, each on a fiber of its own.
//
// A fiber runs until it meets a barrier or a warp's exchange. Each warp runs on as far as it can
// before the next gets a turn, so a read that no barrier protects sees too little, or too much, in
// one order or another. What CUDA leaves undefined ends the program with a message: a barrier that
// some threads never reach, and an exchange that is not made by a whole warp.
//
// An asynchronous copy spoils its destination when it starts, and happens only when it is awaited.

#include <functional>
#include <vector>

namespace infer::fibers {

/// In which order blocks, the warps of a block, and the threads of a warp take their turns.
enum class Order { kForward, kBackward, kShuffled };

struct Options {
  Order order = Order::kForward;

  /// Makes Sync do nothing, to show what the tests would notice.
  bool remove_barriers = false;
};

/// The numbers below `count` in that order.
std::vector<int> Arrange(int count, Order order);

class Fiber;

/// The thread that src/gpu/kernels/fast/common.hpp describes.
class Thread {
 public:
  Thread(Fiber& fiber, int block, int index) : fiber_(fiber), block_(block), index_(index) {}

  int block() const { return block_; }
  int index() const { return index_; }
  void Sync() const;
  float ShuffleXor(float value, int mask) const;
  unsigned Ballot(bool vote) const;
  int Increment(int& counter) const { return counter++; }

  void StartCopy(void* to, const void* from, bool wanted) const;
  void EndCopyGroup() const;

  template <int kGroupsLeft>
  void AwaitCopies() const {
    FinishCopies(kGroupsLeft);
  }

 private:
  void FinishCopies(int groups_left) const;

  Fiber& fiber_;
  int block_;
  int index_;
};

/// Runs `body` for each of the `threads`, a multiple of 32, of one block. Callers take turns.
void RunBlock(int block, int threads, const Options& options,
              const std::function<void(const Thread&)>& body);

}  // namespace infer::fibers
