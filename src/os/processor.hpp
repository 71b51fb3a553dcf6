#pragma once

// What Highway does not ask the processor. Each is false on another architecture.

namespace infer::os {

bool HasAvx512Vnni();
bool HasAvxVnni();
bool HasArmDotProduct();

/// Whether vectors of integers are multiplied by one unit, and floats by two: AMD's Zen 1 and 2.
bool HasOneIntegerMultiplier();

/// Asks Linux to let this process use Intel's AMX, and returns whether it can. From then on, a
/// stack for signal handlers must have room for the tiles: `sysconf(_SC_SIGSTKSZ)` has.
bool EnableAmx();

}  // namespace infer::os
