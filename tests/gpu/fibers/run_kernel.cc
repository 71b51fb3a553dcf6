#include "tests/gpu/fibers/run_kernel.hpp"

#include <cstring>
#include <memory>
#include <type_traits>

#include "src/gpu/kernels/dispatch.hpp"

namespace infer::fibers {
namespace {

/// For a kernel without shared memory. It has no barrier and no exchange to offer, so a kernel that
/// compiles with it never waits, and needs no fiber.
struct LoneThread {
  int block_number;
  int number;

  int block() const { return block_number; }
  int index() const { return number; }
};

struct Launcher {
  const Options& options;

  template <class Functor>
  void ForEach(const Functor& functor) const {
    const bool forward = options.order == Order::kForward;
    for (int i = 0; i < functor.count; ++i) functor(forward ? i : functor.count - 1 - i);
  }

  template <class Kernel>
  void Blocks(const Kernel& kernel) const {
    using Shared = typename Kernel::Shared;
    static_assert(
        sizeof(Shared) <= 48 << 10 || requires { Kernel::kStages; },
        "only the implicit GEMM asks the card whether it has more");
    const auto shared = std::make_unique<Shared>();  // On the heap, where ASan watches its ends.
    const std::vector<int> threads = Arrange(Kernel::kThreads, options.order);
    for (const int block : Arrange(kernel.blocks(), options.order)) {
      if constexpr (std::is_empty_v<Shared>) {
        for (const int index : threads) kernel(LoneThread{block, index}, *shared);
      } else {
        // NaN would go unseen by a search for the maximum, so every other block gets huge numbers.
        std::memset(static_cast<void*>(shared.get()), block % 2 == 0 ? 0x7F : gpu::kPoisonByte,
                    sizeof(Shared));
        RunBlock(block, Kernel::kThreads, options,
                 [&](const Thread& thread) { kernel(thread, *shared); });
      }
    }
  }
};

}  // namespace

void RunKernel(const gpu::Kernel& kernel, const Options& options) {
  Launcher launcher{options};
  gpu::Dispatch(kernel, launcher);
}

}  // namespace infer::fibers
