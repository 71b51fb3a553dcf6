// Highway compiles this file, and the kernels that it includes, once for each instruction set.

#include "src/cpu/int8/kernels.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

#include "src/cpu/amx.hpp"
#include "src/cpu/targets.hpp"
#include "src/os/processor.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "src/cpu/int8/kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <hwy/contrib/math/math-inl.h>

// These have no include guards. Each group builds on those before it.
#include "src/cpu/kernels/vectors-inl.hpp"

#include "src/cpu/int8/bytes-inl.hpp"

#include "src/cpu/int8/requantize-inl.hpp"

#include "src/cpu/int8/depthwise-inl.hpp"
#include "src/cpu/int8/product-inl.hpp"

#include "src/cpu/int8/amx-inl.hpp"

namespace infer::cpu::HWY_NAMESPACE {

/// `kSpeed` replaces the dot product's own, unless it is 0.
template <class Dot, int kSpeed = 0>
constexpr Int8Kernels kWithDot = {.name = Dot::kName,
                                  .lanes = kLanes,
                                  .row_grain = 1,
                                  .speed = kSpeed != 0 ? kSpeed : Dot::kSpeed,
                                  .product = MultiplyBytes<Dot>,
                                  .depthwise = DepthwiseBytes<Dot>,
                                  .quantize = QuantizePixels};

const Int8Kernels& Choose([[maybe_unused]] DotProduct most) {
#if HWY_TARGET == HWY_AVX3
  if (most >= DotProduct::kAmx && NativeDot::IsAvailable() && os::EnableAmx()) {
    static constexpr Int8Kernels kAmx = {.name = "amx",
                                         .lanes = kLanes,
                                         .row_grain = kAmxRows,
                                         .speed = 16,
                                         .product = MultiplyBytesOnAmx,
                                         .depthwise = DepthwiseBytes<NativeDot>,
                                         .quantize = QuantizePixels};
    return kAmx;
  }
#endif
#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_NEON
  if (most >= DotProduct::kNative && NativeDot::IsAvailable()) return kWithDot<NativeDot>;
#endif
#if HWY_TARGET == HWY_AVX2
  if (os::HasOneIntegerMultiplier()) return kWithDot<EmulatedDot, 1>;
#endif
  return kWithDot<EmulatedDot>;
}

}  // namespace infer::cpu::HWY_NAMESPACE

#if HWY_ONCE
namespace infer::cpu {

const Int8Kernels& Int8KernelsFor(Isa isa, DotProduct most) {
  using Chooser = const Int8Kernels& (*)(DotProduct);
  const std::array<Chooser, 5> by_isa = {HWY_CHOOSE_FALLBACK(Choose), HWY_CHOOSE_NEON(Choose),
                                         HWY_CHOOSE_SSE4(Choose), HWY_CHOOSE_AVX2(Choose),
                                         HWY_CHOOSE_AVX3(Choose)};
  return by_isa.at(static_cast<std::size_t>(isa))(most);
}

}  // namespace infer::cpu
#endif
