// The choice of a method for each convolution.

#include "src/cpu/convolution.hpp"

#include <algorithm>
#include <bit>

namespace infer::cpu {
namespace {

// The model counts cycles on one core. Winograd's methods multiply less, but have more weights to
// fetch, which decides on small deep maps, and transforms, which decide on thin ones.
constexpr double kMultiplyAddsPerCycle = 1.85;  // In vectors.
constexpr double kWeightsPerCycle = 1.3;        // In floats, from beyond L2.
constexpr double kTransformCycles = 3.5;        // For each vector of a transformed tile.
constexpr double kNonzeros = 0.5;               // The share of a ReLU's results, as a rule.

/// Fetching overlaps with multiplying, though not perfectly.
double Overlapped(double multiply_adds, double weights) {
  const double multiplying = multiply_adds / kMultiplyAddsPerCycle;
  const double fetching = weights / kWeightsPerCycle;
  return std::max(multiplying, fetching) + std::min(multiplying, fetching) / 3;
}

/// Along one axis. A dilated convolution is a plain one for each remainder of the dilation.
double Tiles(int length, int outputs, const plan::Slide& slide) {
  return 1.0 * std::min(slide.dilation, length) * CeilDiv(CeilDiv(length, slide.dilation), outputs);
}

}  // namespace

Sink ConvolutionSink(const Context& context, const Task& task) {
  const std::vector<float>& bias = task.as<plan::Convolution>().bias;
  Sink sink = context.sink(task);
  if (!bias.empty()) sink.bias = bias.data();
  if (task.inputs.size() > 1) sink.residual = context.source(task.inputs[1]);
  return sink;
}

bool SuitsDepthwise(const plan::Convolution& convolution, const plan::Extent& in,
                    const plan::Extent& out, const Kernels& kernels) {
  const int depth = in.c / convolution.groups;
  const int most = convolution.transposed ? 1 : std::min(kernels.lanes, 8);
  return convolution.groups > 1 && in.c == out.c && depth <= most &&
         std::has_single_bit(static_cast<unsigned>(depth));
}

bool SuitsVectorProduct(const plan::Convolution& convolution, const plan::Extent& in,
                        const plan::Extent& out, const Machine& machine) {
  constexpr int kLeastOutputs = 256;  // Shorter rows are prefetched, whether skipped or not.
  const plan::Slide none;
  return in.pixels() == 1 && convolution.window.y == none && convolution.window.x == none &&
         convolution.groups == 1 && !convolution.transposed && out.c >= kLeastOutputs &&
         sizeof(float) * in.c * out.c > machine.l2_bytes;
}

bool SuitsSparseProduct(int depth, int outputs, const Kernels& kernels) {
  constexpr int kLeastDepth = 16;
  return depth >= kLeastDepth &&
         CeilDiv(outputs, kernels.lanes) >= kernels.sparse.min_panels * kernels.panel_vectors;
}

const WinogradKernels* ChooseWinograd(const plan::Convolution& convolution, const plan::Extent& in,
                                      const plan::Extent& out, bool rectified,
                                      const Kernels& kernels) {
  const auto& [y, x] = convolution.window;
  const int depth = in.c / convolution.groups;
  const int outputs = out.c / convolution.groups;
  if (convolution.transposed || depth == 1 || y.kernel != x.kernel || y.stride > 1 ||
      x.stride > 1 || SuitsDepthwise(convolution, in, out, kernels)) {
    return nullptr;
  }

  const double out_vectors = 1.0 * convolution.groups * CeilDiv(outputs, kernels.lanes);
  const double vectors = depth * out_vectors;  // Of weights, for one tap or point.
  const double taps = 1.0 * y.kernel * x.kernel;
  const double share = rectified && SuitsSparseProduct(depth, outputs, kernels)
                           ? std::min(1.0, kNonzeros / kernels.sparse.break_even)
                           : 1;
  double least = Overlapped(share * out.pixels() * taps * vectors, taps * vectors * kernels.lanes);
  const WinogradKernels* best = nullptr;
  for (const WinogradKernels& candidate : kernels.winograd) {
    if (candidate.kernel != x.kernel) continue;
    const double points = candidate.side() * candidate.side();
    const double tiles =
        out.n * Tiles(out.h, candidate.outputs, y) * Tiles(out.w, candidate.outputs, x);
    const double cycles =
        Overlapped(tiles * points * vectors, points * vectors * kernels.lanes) +
        tiles * points * (CeilDiv(in.c, kernels.lanes) + out_vectors) * kTransformCycles;
    if (cycles >= least) continue;
    least = cycles;
    best = &candidate;
  }
  return best;
}

std::unique_ptr<Step> MakeConvolution(const Task& task) {
  const auto& convolution = task.as<plan::Convolution>();
  const Operand& in = task.inputs[0];
  if (SuitsDepthwise(convolution, in, task.output, task.machine.kernels))
    return (convolution.transposed ? MakeDepthwiseDeconvolution : MakeDepthwiseConvolution)(task);
  if (convolution.transposed) return MakeTransposedConvolution(task);
  if (SuitsVectorProduct(convolution, in, task.output, task.machine))
    return MakeVectorProduct(task);
  const WinogradKernels* winograd =
      ChooseWinograd(convolution, in, task.output, task.rectified, task.machine.kernels);
  return winograd != nullptr ? MakeWinogradConvolution(task, *winograd)
                             : MakeDirectConvolution(task);
}

}  // namespace infer::cpu
