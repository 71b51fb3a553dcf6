#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

namespace infer::cpu {

/// Instruction sets, weakest first.
enum class Isa { kScalar, kNeon, kSse4, kAvx2, kAvx512 };

/// The ways to multiply bytes, slowest first. All give the same sums.
enum class DotProduct {
  kEmulated,
  kNative,  ///< VNNI, or Arm's sdot.
  kAmx,
};

/// As INFER_ISA spells it.
std::string_view Name(Isa isa);

/// Those that this build has kernels for and this machine can run, weakest first.
std::vector<Isa> AvailableIsas();

/// The strongest available one that INFER_ISA allows. Throws if that has an unknown value.
Isa ChooseIsa();

/// All about the machine that the choice of methods depends on.
struct Hardware {
  Isa isa;
  std::size_t l2_bytes;                       // Of one core.
  DotProduct dot_product = DotProduct::kAmx;  // The best that may be used, if the machine has it.

  /// This machine's, with ChooseIsa and INFER_DOT_PRODUCT.
  static Hardware Detect();
};

}  // namespace infer::cpu
