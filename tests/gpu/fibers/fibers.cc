#include "tests/gpu/fibers/fibers.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <boost/context/fiber.hpp>
#include <boost/context/protected_fixedsize_stack.hpp>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <mutex>
#include <numeric>
#include <random>
#include <utility>

// The sanitizers have to be told of each switch of stacks. These are null without them.
// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {
[[gnu::weak]] void __sanitizer_start_switch_fiber(void** saved, const void* bottom,
                                                  std::size_t size);
[[gnu::weak]] void __sanitizer_finish_switch_fiber(void* saved, const void** bottom,
                                                   std::size_t* size);
[[gnu::weak]] void* __tsan_get_current_fiber();
[[gnu::weak]] void* __tsan_create_fiber(unsigned flags);
[[gnu::weak]] void __tsan_switch_to_fiber(void* fiber, unsigned flags);
}
// NOLINTEND(bugprone-reserved-identifier)

namespace infer::fibers {
namespace {

namespace context = boost::context;

constexpr int kWarp = 32;
constexpr std::size_t kStackBytes = 256 << 10;

enum class State { kAtBarrier, kAtShuffle, kAtBallot, kDone };

void Require(bool condition, const char* broken_rule) {
  if (condition) return;
  std::fprintf(stderr, "undefined in CUDA: %s\n", broken_rule);
  std::abort();
}

/// One side of a switch between two stacks.
struct Side {
  context::fiber resumable{};
  const void* bottom = nullptr;
  std::size_t size = 0;
  void* tsan = nullptr;

  /// Runs this side until it switches back.
  void Enter() {
    void* saved = nullptr;
    if (__sanitizer_start_switch_fiber != nullptr)
      __sanitizer_start_switch_fiber(&saved, bottom, size);
    if (__tsan_switch_to_fiber != nullptr) __tsan_switch_to_fiber(tsan, 0);
    resumable = std::move(resumable).resume();
    Arrive(saved);
  }

  /// To be called on coming from this side.
  void Arrive(void* saved) {
    if (__sanitizer_finish_switch_fiber != nullptr)
      __sanitizer_finish_switch_fiber(saved, &bottom, &size);
  }
};

/// An asynchronous copy that has not been awaited. A null `from` stands for zeros.
struct Copy {
  static constexpr std::size_t kBytes = 16;

  void* to;
  const void* from;
  int group;
};

/// What the fibers of the running block share.
struct Block {
  int number;
  const Options& options;
  const std::function<void(const Thread&)>& body;
  std::array<std::uint32_t, kWarp> exchanged{};  // By the warp that is running.
};

}  // namespace

/// Serves the thread of one index in block after block, and never ends.
class Fiber {
 public:
  explicit Fiber(int index) {
    context::protected_fixedsize_stack stacks(kStackBytes);
    const context::stack_context stack = stacks.allocate();
    own_.bottom = static_cast<const char*>(stack.sp) - stack.size;
    own_.size = stack.size;
    if (__tsan_create_fiber != nullptr) own_.tsan = __tsan_create_fiber(0);
    own_.resumable = {std::allocator_arg, context::preallocated(stack.sp, stack.size, stack),
                      stacks, [this, index](context::fiber&& caller) -> context::fiber {
                        scheduler_.resumable = std::move(caller);
                        scheduler_.Arrive(nullptr);
                        while (true) {
                          block->body(Thread(*this, block->number, index));
                          Require(copies.empty(), "a thread ends while its copies are in flight");
                          copy_group = 0;
                          Suspend(State::kDone);
                        }
                      }};
  }

  void Resume() {
    if (__tsan_get_current_fiber != nullptr) scheduler_.tsan = __tsan_get_current_fiber();
    own_.Enter();
  }

  void Suspend(State why) {
    state = why;
    scheduler_.Enter();
  }

  Block* block = nullptr;
  State state = State::kDone;
  std::uint32_t offered = 0;  // To the other threads of its warp.
  std::vector<Copy> copies;
  int copy_group = 0;  // That new copies join.

 private:
  Side own_;
  Side scheduler_;
};

namespace {

/// Runs a warp until all its threads are at a barrier, or done, and says which.
State RunWarp(std::deque<Fiber>& fibers, int first, const std::vector<int>& lanes, Block& block) {
  while (true) {
    for (const int lane : lanes) fibers[first + lane].Resume();
    const State state = fibers[first].state;
    for (int lane = 0; lane < kWarp; ++lane) {
      Require(fibers[first + lane].state == state,
              "the threads of a warp do not meet at the same barrier or exchange");
      block.exchanged[lane] = fibers[first + lane].offered;
    }
    if (state == State::kAtBarrier || state == State::kDone) return state;
  }
}

}  // namespace

std::vector<int> Arrange(int count, Order order) {
  std::vector<int> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  if (order == Order::kBackward) std::ranges::reverse(numbers);
  if (order == Order::kShuffled) std::ranges::shuffle(numbers, std::minstd_rand(count));
  return numbers;
}

void Thread::Sync() const {
  if (!fiber_.block->options.remove_barriers) fiber_.Suspend(State::kAtBarrier);
}

float Thread::ShuffleXor(float value, int mask) const {
  Require(mask >= 0 && mask < kWarp, "a shuffle reaches outside its warp");
  fiber_.offered = std::bit_cast<std::uint32_t>(value);
  fiber_.Suspend(State::kAtShuffle);
  return std::bit_cast<float>(fiber_.block->exchanged[(index_ % kWarp) ^ mask]);
}

unsigned Thread::Ballot(bool vote) const {
  fiber_.offered = vote ? 1U << (index_ % kWarp) : 0;
  fiber_.Suspend(State::kAtBallot);
  return std::reduce(fiber_.block->exchanged.begin(), fiber_.block->exchanged.end());
}

void Thread::StartCopy(void* to, const void* from, bool wanted) const {
  Require(
      (std::bit_cast<std::uintptr_t>(to) | std::bit_cast<std::uintptr_t>(from)) % Copy::kBytes == 0,
      "an asynchronous copy is not aligned");
  std::memset(to, 0xFF, Copy::kBytes);
  fiber_.copies.push_back({to, wanted ? from : nullptr, fiber_.copy_group});
}

void Thread::EndCopyGroup() const { ++fiber_.copy_group; }

void Thread::FinishCopies(int groups_left) const {
  std::vector<Copy>& copies = fiber_.copies;
  auto copy = copies.begin();
  for (; copy != copies.end() && copy->group < fiber_.copy_group - groups_left; ++copy) {
    copy->from != nullptr ? std::memcpy(copy->to, copy->from, Copy::kBytes)
                          : std::memset(copy->to, 0, Copy::kBytes);
  }
  copies.erase(copies.begin(), copy);
}

void RunBlock(int block, int threads, const Options& options,
              const std::function<void(const Thread&)>& body) {
  static std::mutex mutex;
  static auto& fibers = *new std::deque<Fiber>;  // Never destroyed, as a fiber never ends.
  const std::scoped_lock lock(mutex);
  Require(threads % kWarp == 0 && threads <= 1024, "a block is not up to 32 whole warps");
  Block running{block, options, body};
  while (std::ssize(fibers) < threads) fibers.emplace_back(static_cast<int>(fibers.size()));
  for (int index = 0; index < threads; ++index) fibers[index].block = &running;

  const std::vector<int> warps = Arrange(threads / kWarp, options.order);
  const std::vector<int> lanes = Arrange(kWarp, options.order);
  for (int done = 0; done == 0;) {
    for (const int warp : warps)
      done += RunWarp(fibers, warp * kWarp, lanes, running) == State::kDone ? 1 : 0;
    Require(done == 0 || done == std::ssize(warps),
            "some warps end while others wait at a barrier");
  }
}

}  // namespace infer::fibers
