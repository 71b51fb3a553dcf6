#pragma once

#include "src/core/host_device.hpp"

namespace infer::cuda {

/// The thread that src/gpu/kernels/fast/common.hpp describes.
struct Thread {
  static constexpr unsigned kWholeWarp = 0xFFFFFFFF;

  INFER_DEVICE int block() const { return static_cast<int>(blockIdx.x); }
  INFER_DEVICE int index() const { return static_cast<int>(threadIdx.x); }
  INFER_DEVICE void Sync() const { __syncthreads(); }
  INFER_DEVICE unsigned Ballot(bool vote) const { return __ballot_sync(kWholeWarp, vote); }
  INFER_DEVICE int Increment(int& counter) const { return atomicAdd(&counter, 1); }

  INFER_DEVICE float ShuffleXor(float value, int mask) const {
    return __shfl_xor_sync(kWholeWarp, value, mask);
  }

#if __CUDA_ARCH__ >= 800
  INFER_DEVICE void StartCopy(void* to, const void* from, bool wanted) const {
    const auto destination = static_cast<unsigned>(__cvta_generic_to_shared(to));
    asm volatile(
        "{ .reg .pred ignore; setp.eq.u32 ignore, %2, 0;"
        "  cp.async.cg.shared.global [%0], [%1], 16, ignore; }" ::"r"(destination),
        "l"(from), "r"(unsigned{wanted})
        : "memory");
  }

  INFER_DEVICE void EndCopyGroup() const { asm volatile("cp.async.commit_group;" ::: "memory"); }

  template <int kGroupsLeft>
  INFER_DEVICE void AwaitCopies() const {
    asm volatile("cp.async.wait_group %0;" ::"n"(kGroupsLeft) : "memory");
  }
#else
  // Earlier cards copy through their registers, and so at once.
  INFER_DEVICE void StartCopy(void* to, const void* from, bool wanted) const {
    *static_cast<uint4*>(to) = wanted ? *static_cast<const uint4*>(from) : uint4{};
  }

  INFER_DEVICE void EndCopyGroup() const {}

  template <int kGroupsLeft>
  INFER_DEVICE void AwaitCopies() const {}
#endif
};

}  // namespace infer::cuda
