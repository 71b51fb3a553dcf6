#pragma once

#include <memory>
#include <vector>

#include "src/cpu/step.hpp"

namespace infer::cpu {

/// The task's output, with the bias, the residual and the activation.
Sink ConvolutionSink(const Context& context, const Task& task);

/// For each value that a Convolution makes, the fastest method. The thread count plays no part, so
/// that the results do not depend on it. `rectified` is by value too.
std::vector<ConvolutionMethod> ChooseMethods(const plan::Graph& graph,
                                             const std::vector<bool>& rectified,
                                             const Machine& machine);

/// As in plan::Backend.
bool GainsFromInt8(const plan::Convolution& convolution, const plan::Extent& in,
                   const plan::Extent& out, const Machine& machine);

// These make a RowStep.
std::unique_ptr<Step> MakeInt8Depthwise(const Task& task);
std::unique_ptr<Step> MakeDirectConvolution(const Task& task);
std::unique_ptr<Step> MakeDepthwiseConvolution(const Task& task);

std::unique_ptr<Step> MakePlanarConvolution(const Task& task);
std::unique_ptr<Step> MakeVectorProduct(const Task& task);
std::unique_ptr<Step> MakeTransposedConvolution(const Task& task);
std::unique_ptr<Step> MakeDepthwiseDeconvolution(const Task& task);
std::unique_ptr<Step> MakeWinogradConvolution(const Task& task);

}  // namespace infer::cpu
