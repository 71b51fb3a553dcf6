#pragma once

// The instructions of Intel's AMX. They are written as assembly because the compilers' intrinsics
// need a target of their own, and GCC 12's do not tell it that they read memory.

#include <cstddef>
#include <cstdint>

#ifdef __x86_64__
namespace infer::cpu {

/// A tile is so many rows of as many 32-bit words.
inline constexpr int kAmxRows = 16;

/// While one lives, this thread may use eight tiles. The process needs os::EnableAmx first.
class AmxScope {
 public:
  AmxScope() {
    struct alignas(64) Configuration {
      std::uint8_t palette[16] = {1};
      std::uint16_t row_bytes[16] = {64, 64, 64, 64, 64, 64, 64, 64};
      std::uint8_t rows[16] = {16, 16, 16, 16, 16, 16, 16, 16};
    };
    static constexpr Configuration kConfiguration;
    asm volatile("ldtilecfg %0" : : "m"(kConfiguration));
  }
  AmxScope(const AmxScope&) = delete;
  AmxScope& operator=(const AmxScope&) = delete;

  /// Or each switch of threads would save 8 KiB more.
  ~AmxScope() { asm volatile("tilerelease"); }
};

template <int kTile>
inline void ZeroTile() {
  asm volatile("tilezero %%tmm%c0" : : "i"(kTile));
}

template <int... kTiles>
inline void ZeroTiles() {
  (ZeroTile<kTiles>(), ...);
}

template <int kTile>
inline void LoadTile(const void* from, std::ptrdiff_t row_bytes) {
  asm volatile("tileloadd (%0,%1), %%tmm%c2" : : "r"(from), "r"(row_bytes), "i"(kTile) : "memory");
}

template <int kTile>
inline void StoreTile(void* to, std::ptrdiff_t row_bytes) {
  asm volatile("tilestored %%tmm%c2, (%0,%1)" : : "r"(to), "r"(row_bytes), "i"(kTile) : "memory");
}

/// A word of the inputs is four unsigned bytes, and one of the weights is four signed ones.
template <int kSums, int kInputs, int kWeights>
inline void AddByteProducts() {
  asm volatile("tdpbusd %%tmm%c2, %%tmm%c1, %%tmm%c0" : : "i"(kSums), "i"(kInputs), "i"(kWeights));
}

}  // namespace infer::cpu
#endif
