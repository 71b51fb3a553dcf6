// The choice of a method for each convolution.

#include "src/cpu/convolution.hpp"

#include <algorithm>
#include <bit>

namespace infer::cpu {
namespace {

using Kind = ConvolutionMethod::Kind;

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

/// Whether its groups are narrow enough for `Kernels::depthwise`.
bool SuitsDepthwise(const plan::Convolution& convolution, const plan::Extent& in,
                    const plan::Extent& out, const Kernels& kernels) {
  const int depth = in.c / convolution.groups;
  const int most = convolution.transposed ? 1 : std::min(kernels.lanes, 8);
  return convolution.groups > 1 && in.c == out.c && depth <= most &&
         std::has_single_bit(static_cast<unsigned>(depth));
}

/// Whether it is one pixel times a matrix that is too large for the cache.
bool SuitsVectorProduct(const plan::Convolution& convolution, const plan::Extent& in,
                        const plan::Extent& out, const Machine& machine) {
  constexpr int kLeastOutputs = 256;  // Shorter rows are prefetched, whether skipped or not.
  const plan::Slide none;
  return in.pixels() == 1 && convolution.window.y == none && convolution.window.x == none &&
         convolution.groups == 1 && out.c >= kLeastOutputs &&
         sizeof(float) * in.c * out.c > machine.l2_bytes;
}

/// The Winograd tiles with which a convolution is fastest, or null if it is faster without.
const WinogradKernels* ChooseWinograd(const plan::Convolution& convolution, const plan::Extent& in,
                                      const plan::Extent& out, bool rectified,
                                      const Kernels& kernels) {
  const auto& [y, x] = convolution.window;
  const int depth = in.c / convolution.groups;
  const int outputs = out.c / convolution.groups;
  if (depth == 1 || y.kernel != x.kernel || y.stride > 1 || x.stride > 1) return nullptr;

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

ConvolutionMethod ChooseMethod(const plan::Convolution& convolution, const plan::Extent& in,
                               const plan::Extent& out, bool rectified, const Machine& machine) {
  if (SuitsDepthwise(convolution, in, out, machine.kernels))
    return {convolution.transposed ? Kind::kDepthwiseTransposed : Kind::kDepthwise};
  if (convolution.transposed) return {Kind::kTransposed};
  if (SuitsVectorProduct(convolution, in, out, machine)) return {Kind::kVectorProduct};
  const WinogradKernels* tiles = ChooseWinograd(convolution, in, out, rectified, machine.kernels);
  return {tiles != nullptr ? Kind::kWinograd : Kind::kDirect, tiles};
}

}  // namespace

Sink ConvolutionSink(const Context& context, const Task& task) {
  const std::vector<float>& bias = task.as<plan::Convolution>().bias;
  Sink sink = context.sink(task);
  if (!bias.empty()) sink.bias = bias.data();
  if (task.inputs.size() > 1) sink.residual = context.source(task.inputs[1]);
  return sink;
}

bool SuitsSparseProduct(int depth, int outputs, const Kernels& kernels) {
  constexpr int kLeastDepth = 16;
  return depth >= kLeastDepth &&
         CeilDiv(outputs, kernels.lanes) >= kernels.sparse.min_panels * kernels.panel_vectors;
}

std::vector<ConvolutionMethod> ChooseMethods(const plan::Graph& graph,
                                             const std::vector<bool>& rectified,
                                             const Machine& machine) {
  std::vector<ConvolutionMethod> methods(graph.values.size());
  for (const plan::Op& op : graph.ops) {
    if (const auto* convolution = std::get_if<plan::Convolution>(&op.primitive)) {
      methods[op.output] = ChooseMethod(*convolution, graph.values[op.inputs[0]],
                                        graph.values[op.output], rectified[op.inputs[0]], machine);
    }
  }
  return methods;
}

std::unique_ptr<Step> MakeConvolution(const Task& task) {
  switch (task.method.kind) {
    case Kind::kDepthwise:
      return MakeDepthwiseConvolution(task);
    case Kind::kWinograd:
      return MakeWinogradConvolution(task);
    case Kind::kVectorProduct:
      return MakeVectorProduct(task);
    case Kind::kTransposed:
      return MakeTransposedConvolution(task);
    case Kind::kDepthwiseTransposed:
      return MakeDepthwiseDeconvolution(task);
    case Kind::kDirect:
      break;
  }
  return MakeDirectConvolution(task);
}

}  // namespace infer::cpu
