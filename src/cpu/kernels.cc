// Highway compiles this file, and the kernels that it includes, once for each instruction set.

#include "src/cpu/kernels.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <functional>
#include <limits>
#include <numbers>
#include <type_traits>
#include <utility>

#include "src/cpu/targets.hpp"
#include "src/cpu/winograd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "src/cpu/kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <hwy/contrib/math/math-inl.h>

// These have no include guards. Each group builds on those before it.
#include "src/cpu/kernels/vectors-inl.hpp"

#include "src/cpu/kernels/activations-inl.hpp"
#include "src/cpu/kernels/product-inl.hpp"
#include "src/cpu/kernels/transpose-inl.hpp"

#include "src/cpu/kernels/cell-inl.hpp"
#include "src/cpu/kernels/depthwise-inl.hpp"
#include "src/cpu/kernels/elementwise-inl.hpp"
#include "src/cpu/kernels/expression-inl.hpp"
#include "src/cpu/kernels/masks-inl.hpp"
#include "src/cpu/kernels/normalize-inl.hpp"
#include "src/cpu/kernels/planar-inl.hpp"
#include "src/cpu/kernels/pooling-inl.hpp"
#include "src/cpu/kernels/sparse-inl.hpp"
#include "src/cpu/kernels/vector_product-inl.hpp"
#include "src/cpu/kernels/winograd-inl.hpp"

#include "src/cpu/kernels/row_lists-inl.hpp"

namespace infer::cpu::HWY_NAMESPACE {

constexpr Kernels kKernels = {
    .lanes = kLanes,
    .panel_vectors = kPanelVectors,
    .max_panel_vectors = kMaxPanelVectors,
    .product = MultiplyPanel,
    .sparse = {kSlabDepth, kMinStripPanels, kMaxStripPanels, kSparseBelow, ListRows,
               TilePixels(kPanelVectors), FindNonzeros, MultiplyStrip},
    .vector_product = VectorProduct,
    .prefetch = Prefetch,
    .scale_rows = ScaleRows,
    .depthwise = Depthwise,
    .planar = Planar,
    .winograd = kWinogradKernels,
    .max_pool = MaxPool,
    .max_pool_bytes = MaxPoolBytes,
    .average_pool = AveragePool,
    .affine = Affine,
    .eltwise = Eltwise,
    .expression = Evaluate,
    .lrn = Lrn,
    .normalize = Normalize,
    .softmax = Softmax,
    .transpose = Transpose,
    .locate = Locate,
    .unpool = Unpool,
    .cell = Cell,
    .shuffle = Shuffle,
};

}  // namespace infer::cpu::HWY_NAMESPACE

#if HWY_ONCE
namespace infer::cpu {

const Kernels* KernelsFor(Isa isa) {
  static const std::int64_t supported = hwy::SupportedTargets();
  const auto if_supported = [](std::int64_t target, const Kernels* kernels) {
    return (supported & target) != 0 ? kernels : nullptr;
  };
  switch (isa) {
    case Isa::kScalar:
      return HWY_CHOOSE_FALLBACK(kKernels);
    case Isa::kNeon:
      return if_supported(HWY_NEON, HWY_CHOOSE_NEON(kKernels));
    case Isa::kSse4:
      return if_supported(HWY_SSE4, HWY_CHOOSE_SSE4(kKernels));
    case Isa::kAvx2:
      return if_supported(HWY_AVX2, HWY_CHOOSE_AVX2(kKernels));
    case Isa::kAvx512:
      return if_supported(HWY_AVX3, HWY_CHOOSE_AVX3(kKernels));
  }
  return nullptr;
}

}  // namespace infer::cpu
#endif
