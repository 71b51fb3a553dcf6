#pragma once

#include <memory>

#include "src/cpu/step.hpp"

namespace infer::cpu {

/// The task's output, with the bias, the residual and the activation.
Sink ConvolutionSink(const Context& context, const Task& task);

/// The Winograd tiles with which a convolution is fastest, or null if it is faster without. The
/// thread count plays no part, so that the results do not depend on it.
const WinogradKernels* ChooseWinograd(const plan::Convolution& convolution, const plan::Extent& in,
                                      const plan::Extent& out, bool rectified,
                                      const Kernels& kernels);

/// Whether its groups are narrow enough for `Kernels::depthwise`.
bool SuitsDepthwise(const plan::Convolution& convolution, const plan::Extent& in,
                    const plan::Extent& out, const Kernels& kernels);

/// Whether it is one pixel times a matrix that is too large for the cache.
bool SuitsVectorProduct(const plan::Convolution& convolution, const plan::Extent& in,
                        const plan::Extent& out, const Machine& machine);

/// Whether it can pay to look for zeros in a rectified input of this many channels in a group.
bool SuitsSparseProduct(int depth, int outputs, const Kernels& kernels);

// These two make a RowStep.
std::unique_ptr<Step> MakeDirectConvolution(const Task& task);
std::unique_ptr<Step> MakeDepthwiseConvolution(const Task& task);

std::unique_ptr<Step> MakeVectorProduct(const Task& task);
std::unique_ptr<Step> MakeTransposedConvolution(const Task& task);
std::unique_ptr<Step> MakeDepthwiseDeconvolution(const Task& task);
std::unique_ptr<Step> MakeWinogradConvolution(const Task& task, const WinogradKernels& transforms);

}  // namespace infer::cpu
