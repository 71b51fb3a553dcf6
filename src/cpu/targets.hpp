#pragma once

// Which of Highway's targets the kernels are compiled for. It comes before Highway's headers.

// Keep the plain-C++ target even where the baseline is higher, and skip those that add nothing.
#define HWY_COMPILE_ALL_ATTAINABLE
#define HWY_DISABLED_TARGETS ~(HWY_AVX3 | HWY_AVX2 | HWY_SSE4 | HWY_NEON | HWY_EMU128 | HWY_SCALAR)
