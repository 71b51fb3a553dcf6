#include "src/cuda/launch.hpp"
#include "src/cuda/thread.hpp"
#include "src/gpu/kernels/dispatch.hpp"

namespace infer::cuda {
namespace {

constexpr unsigned kFunctorThreads = 256;

/// A kernel has to ask for any more shared memory than this.
constexpr std::size_t kOrdinarySharedBytes = 48 << 10;

/// A count is below 2^31, so neither the index nor the number of blocks can overflow.
template <class Functor>
__global__ void __launch_bounds__(kFunctorThreads) RunSimple(Functor functor) {
  const unsigned i = blockIdx.x * kFunctorThreads + threadIdx.x;
  if (i < static_cast<unsigned>(functor.count)) functor(static_cast<int>(i));
}

/// 0 leaves the number of registers to the compiler.
template <class Kernel>
constexpr int kLeastBlocks = 0;

template <class Kernel>
  requires(Kernel::kLeastBlocks > 0)
constexpr int kLeastBlocks<Kernel> = Kernel::kLeastBlocks;

template <class Kernel>
__global__ void __launch_bounds__(Kernel::kThreads, kLeastBlocks<Kernel>) RunFast(Kernel kernel) {
  extern __shared__ __align__(128) std::byte shared[];
  kernel(Thread(), *reinterpret_cast<typename Kernel::Shared*>(shared));
}

struct Launcher {
  cudaStream_t stream;
  cudaError_t status = cudaSuccess;

  /// Even with nothing to do it launches a block, which shows whether there is code for the card.
  template <class Functor>
  void ForEach(const Functor& functor) {
    const int blocks = gpu::DivideUp(functor.count, kFunctorThreads);
    Start(&RunSimple<Functor>, blocks > 0 ? blocks : 1, kFunctorThreads, 0, functor);
  }

  template <class Kernel>
  void Blocks(const Kernel& kernel) {
    constexpr std::size_t kBytes = sizeof(typename Kernel::Shared);
    if (kernel.blocks() == 0) return;
    Start(&RunFast<Kernel>, kernel.blocks(), Kernel::kThreads,
          std::is_empty_v<typename Kernel::Shared> ? 0 : kBytes, kernel);
  }

  /// Unlike <<<>>>, this gives the error of this launch, and not one that was left by the program.
  template <class Argument>
  void Start(void (*function)(Argument), unsigned blocks, unsigned threads,
             std::size_t shared_bytes, Argument argument) {
    if (shared_bytes > kOrdinarySharedBytes) {
      status = cudaFuncSetAttribute(function, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                    static_cast<int>(shared_bytes));
      if (status != cudaSuccess) return;
    }
    void* arguments[] = {&argument};
    status = cudaLaunchKernel(reinterpret_cast<const void*>(function), dim3(blocks), dim3(threads),
                              arguments, shared_bytes, stream);
  }
};

}  // namespace

cudaError_t Launch(const gpu::Kernel& kernel, cudaStream_t stream) {
  Launcher launcher{stream};
  gpu::Dispatch(kernel, launcher);
  return launcher.status;
}

std::vector<int> Architectures() {
  std::vector<int> architectures = {__CUDA_ARCH_LIST__};
  for (int& architecture : architectures) architecture /= 10;
  return architectures;
}

}  // namespace infer::cuda
