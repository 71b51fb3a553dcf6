// The choice of a method for each convolution.

#include "src/cpu/convolution.hpp"

#include <algorithm>
#include <bit>
#include <optional>

#include "src/cpu/space_to_depth.hpp"
#include "src/cpu/zeros.hpp"

namespace infer::cpu {
namespace {

using Kind = ConvolutionMethod::Kind;

// The model counts cycles on one core. Winograd's methods multiply less, but have more weights to
// fetch, which decides on small deep maps, and transforms, which decide on thin ones.
constexpr double kMultiplyAddsPerCycle = 1.85;  // In vectors.
constexpr double kWeightsPerCycle = 1.3;        // In floats, from beyond L2.
constexpr double kInputCycles = 3.5;            // For each vector of a transformed tile.
constexpr double kOutputCycles = 5;             // Likewise; it includes the product's store.
constexpr double kStoreCycles = 4;              // For a vector that is not full.
constexpr double kCopyCycles = 1;               // For each float of a tile, if there is a stride.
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

/// The cycles with vectors along the pixels, if that is faster than vectors that are mostly empty.
std::optional<double> PlanarCycles(const plan::Convolution& convolution, const plan::Extent& in,
                                   const plan::Extent& out, const Machine& machine) {
  constexpr double kTransposeCycles = 0.7;  // For each float.
  constexpr double kCallCycles = 40;
  const auto& [y, x] = convolution.window;
  const int lanes = machine.kernels.lanes;
  const int outputs = out.c / convolution.groups;
  if (2 * outputs > lanes || x.pad > in.w || x.stride > out.w + in.w ||
      (convolution.transposed && x.dilation > 1))
    return std::nullopt;
  const double ring = 1.0 * sizeof(float) * std::min<std::int64_t>(y.reach(), in.h) * in.w * in.c;
  if (ring > 16.0 * machine.l2_bytes) return std::nullopt;

  // The cycles of one row of the coarser side.
  const plan::Extent& coarse = convolution.transposed ? in : out;
  const int width = coarse.w;
  const double finer = 1.0 * y.stride * x.stride;
  const double read = convolution.transposed ? 1 : finer;
  const double written = convolution.transposed ? finer : 1;
  const double taps = 1.0 * in.c * y.kernel * x.kernel;
  const double across = width * (taps + written * convolution.groups * kStoreCycles);
  const double along = taps * outputs * CeilDiv(width, lanes) + convolution.groups * kCallCycles +
                       width * (read * in.c + written * out.c) * kTransposeCycles;
  return along < across ? std::optional(along * coarse.n * coarse.h) : std::nullopt;
}

/// The weights of one tap or point, in vectors.
double WeightVectors(const plan::Convolution& convolution, const plan::Extent& in,
                     const plan::Extent& out, const Kernels& kernels) {
  return 1.0 * in.c * CeilDiv(out.c / convolution.groups, kernels.lanes);
}

struct Estimate {
  ConvolutionMethod method;
  double cycles;
};

/// The faster of the direct method and Winograd's.
Estimate ChooseProduct(const plan::Convolution& convolution, const plan::Extent& in,
                       const plan::Extent& out, bool rectified, const Kernels& kernels) {
  const auto& [y, x] = convolution.window;
  const int depth = in.c / convolution.groups;
  const int outputs = out.c / convolution.groups;
  const double out_vectors = 1.0 * convolution.groups * CeilDiv(outputs, kernels.lanes);
  const double vectors = WeightVectors(convolution, in, out, kernels);
  const double taps = 1.0 * y.kernel * x.kernel;
  const double stores = outputs % kernels.lanes != 0 ? convolution.groups * kStoreCycles : 0;
  const double share =
      rectified && SkippingFor(depth, outputs, kernels) == Skipping::kRowListsOrSparse
          ? std::min(1.0, kNonzeros / kernels.sparse.break_even)
          : 1;
  Estimate best{{Kind::kDirect},
                Overlapped(share * out.pixels() * taps * vectors, taps * vectors * kernels.lanes) +
                    out.pixels() * stores};
  const bool strided = y.stride > 1 || x.stride > 1;
  const int axes = y.kernel == x.kernel ? 2 : 1;
  if ((axes == 1 && y.kernel > 1 && x.kernel > 1) ||
      (strided ? !SpaceToDepth::Suits(convolution, in) : depth == 1))
    return best;
  const SpaceToDepth cells(convolution, in);
  const double point_vectors = vectors * cells.places();
  const double in_vectors = CeilDiv(cells.channels(), kernels.lanes);
  const double copies = strided ? cells.channels() * kCopyCycles : 0;
  for (const WinogradKernels& candidate : kernels.winograd) {
    if (candidate.axes != axes || candidate.kernel != cells.kernel()) continue;
    const double points = candidate.points();
    const double tiles = out.n * Tiles(out.h, candidate.OutputsAlong(y), y) *
                         Tiles(out.w, candidate.OutputsAlong(x), x);
    const double cycles =
        Overlapped(tiles * points * point_vectors, points * point_vectors * kernels.lanes) +
        tiles * points *
            (in_vectors * kInputCycles + out_vectors * kOutputCycles + stores + copies);
    if (cycles < best.cycles) best = {{Kind::kWinograd, &candidate}, cycles};
  }
  return best;
}

ConvolutionMethod ChooseMethod(const plan::Convolution& convolution, const plan::Extent& in,
                               const plan::Extent& out, bool rectified, const Machine& machine) {
  if (SuitsDepthwise(convolution, in, out, machine.kernels))
    return {convolution.transposed ? Kind::kDepthwiseTransposed : Kind::kDepthwise};
  const std::optional<double> planar = PlanarCycles(convolution, in, out, machine);
  if (convolution.transposed) return {planar ? Kind::kPlanar : Kind::kTransposed};
  if (SuitsVectorProduct(convolution, in, out, machine)) return {Kind::kVectorProduct};
  const auto [method, cycles] = ChooseProduct(convolution, in, out, rectified, machine.kernels);
  if (planar && (method.kind == Kind::kDirect || *planar < cycles)) return {Kind::kPlanar};
  return method;
}

}  // namespace

Sink ConvolutionSink(const Context& context, const Task& task) {
  const std::vector<float>& bias = task.op.convolution()->bias;
  Sink sink = context.sink(task);
  if (!bias.empty()) sink.bias = bias.data();
  if (task.inputs.size() > 1) sink.residual = context.source(task.inputs[1]);
  return sink;
}

bool GainsFromInt8(const plan::Convolution& convolution, const plan::Extent& in,
                   const plan::Extent& out, const Machine& machine) {
  const float speed = machine.int8().speed;
  const Kind kind = ChooseMethod(convolution, in, out, true, machine).kind;
  if (kind == Kind::kDepthwise) return speed > 1;
  if (kind == Kind::kPlanar) return false;

  // In doubt the floats win: their zeros are taken to be skipped, and int8 needs a margin to pay
  // for the conversions around it.
  constexpr double kMargin = 1.1;
  const double floats = ChooseProduct(convolution, in, out, true, machine.kernels).cycles;
  const int depth = in.c / convolution.groups;
  const double vectors = WeightVectors(convolution, in, out, machine.kernels) *
                         convolution.window.y.kernel * convolution.window.x.kernel *
                         RoundUp(depth, 4) / depth;
  return kMargin * Overlapped(out.pixels() * vectors / speed, vectors * machine.kernels.lanes / 4) <
         floats;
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
    case Kind::kPlanar:
      return MakePlanarConvolution(task);
    case Kind::kDirect:
      break;
  }
  return MakeDirectConvolution(task);
}

}  // namespace infer::cpu
