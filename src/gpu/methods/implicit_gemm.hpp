#pragma once

// The method for a convolution in fp32 that runs wholly in our implicit GEMM kernel.

#include <vector>

#include "src/gpu/methods/method.hpp"

namespace infer::gpu {

/// A family for each tile that the card has room for, likely fastest first. There are none for a
/// deconvolution, or for groups whose inputs are not a multiple of 16 bytes.
std::vector<Family> ImplicitGemmFamilies(const ConvolveKernel& op, const Resources& resources);

}  // namespace infer::gpu
