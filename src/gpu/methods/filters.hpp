#pragma once

// A convolution's weights and bias in the forms that methods take.

#include <cstddef>
#include <memory>

#include "src/gpu/methods/method.hpp"
#include "src/gpu/session.hpp"
#include "src/plan/placed.hpp"

namespace infer::gpu {

/// The values of one tap in the padded layout.
int PaddedDepth(const ConvolveKernel& op);

std::size_t FilterBytes(const ConvolveKernel& op, FilterLayout layout);

/// Queues the conversion of `op.weights`, which are plain, into `packed`.
void PackFilters(Stream& stream, const ConvolveKernel& op, FilterLayout layout, void* packed);

/// `op.weights` for filters that lie at `data` in that layout.
Tensor FiltersAt(const ConvolveKernel& op, FilterLayout layout, const void* data);

/// Queues the conversion of the bias into the output's type.
void ConvertBias(Stream& stream, const ConvolveKernel& op, void* converted);

/// The weights of `placed`, which `op` computes, with its scale folded in. They are uploaded once
/// for all shapes and all clones that want the same layout.
std::shared_ptr<const void> PutFilters(Session& session, const plan::PlacedOp& placed,
                                       ConvolveKernel op, FilterLayout layout);

}  // namespace infer::gpu
