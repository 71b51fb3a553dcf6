#pragma once

#include <cstddef>
#include <cstdint>

#include "src/cpu/depth_blocks.hpp"
#include "src/cpu/kernels.hpp"

namespace infer::cpu {

/// The ways to skip zeros that can pay. The more outputs there are, the more share the search.
enum class Skipping { kNone, kRowLists, kRowListsOrSparse };

/// For a rectified input. The channels are those of one group.
Skipping SkippingFor(int depth, int outputs, const Kernels& kernels);

/// Where the zeros in a block of pixels are, in the form that the faster way to skip them needs.
/// Points into scratch memory. By default nothing is skipped.
class Zeros {
 public:
  Zeros() = default;
  Zeros(const Inputs& in, const DepthBlocks& blocks, Skipping ways, const Kernels& kernels,
        float* scratch);

  /// The floats of scratch memory for inputs of at most this size.
  static std::size_t ScratchSize(const Inputs& in, const DepthBlocks& blocks, Skipping ways,
                                 const Kernels& kernels);

  /// For the dense product of one of the blocks.
  RowLists rows(int block) const {
    return lists_ != nullptr ? RowLists{lists_ + block * list_pitch_, share_} : RowLists{};
  }

  /// Null unless the sparse product is faster still.
  const std::uint64_t* masks() const { return masks_; }

 private:
  const std::uint16_t* lists_ = nullptr;
  std::size_t list_pitch_ = 0;
  float share_ = 1;
  const std::uint64_t* masks_ = nullptr;
};

}  // namespace infer::cpu
