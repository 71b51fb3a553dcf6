#pragma once

#include <cstddef>
#include <cstdint>

#include "src/cpu/kernels.hpp"

namespace infer::cpu {

/// The ways to skip zeros that can pay. The more outputs there are, the more share the search.
enum class Skipping { kNone, kRowLists, kRowListsOrSparse };

/// For a rectified input. The channels are those of one group.
Skipping SkippingFor(int depth, int outputs, const Kernels& kernels);

/// Where the zeros in a block of pixels are, in the form that the faster way to skip them needs.
/// Points into scratch memory. By default nothing is skipped.
struct Zeros {
  RowLists rows{};                       // For the dense product.
  const std::uint64_t* masks = nullptr;  // Set if the sparse product is faster still.
  float* partial = nullptr;              // The sparse product's sums.

  /// The floats of scratch memory that Find needs for inputs of at most this size.
  static std::size_t ScratchSize(int pixels, int taps, int depth, const Kernels& kernels);

  static Zeros Find(const Inputs& in, Skipping ways, const Kernels& kernels, float* scratch);
};

}  // namespace infer::cpu
