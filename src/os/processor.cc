#include "src/os/processor.hpp"

#ifdef __x86_64__
#include <cpuid.h>
#include <sys/syscall.h>
#include <unistd.h>
#elif defined(__aarch64__)
#include <sys/auxv.h>
#endif

namespace infer::os {

#ifdef __x86_64__
namespace {

struct Features {
  unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;

  explicit Features(unsigned subleaf) { __get_cpuid_count(7, subleaf, &eax, &ebx, &ecx, &edx); }
};

}  // namespace

// A virtual machine takes long to answer, so each is asked once.
bool HasAvx512Vnni() {
  static const bool has = (Features(0).ecx >> 11 & 1) != 0;
  return has;
}

bool HasAvxVnni() {
  static const bool has = (Features(1).eax >> 4 & 1) != 0;
  return has;
}

bool HasOneIntegerMultiplier() { return __builtin_cpu_is("amdfam17h"); }

bool EnableAmx() {
  constexpr unsigned kBf16TileAndInt8 = 1 << 22 | 1 << 24 | 1 << 25;
  constexpr int kRequestPermission = 0x1023;
  constexpr int kTileData = 18;
  static const bool enabled = (Features(0).edx & kBf16TileAndInt8) == kBf16TileAndInt8 &&
                              syscall(SYS_arch_prctl, kRequestPermission, kTileData) == 0;
  return enabled;
}
#else
bool HasAvx512Vnni() { return false; }
bool HasAvxVnni() { return false; }
bool HasOneIntegerMultiplier() { return false; }
bool EnableAmx() { return false; }
#endif

bool HasArmDotProduct() {
#ifdef __aarch64__
  return (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0;
#else
  return false;
#endif
}

}  // namespace infer::os
