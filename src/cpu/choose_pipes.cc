#include <algorithm>
#include <utility>

#include "src/cpu/pipeline.hpp"

namespace infer::cpu {
namespace {

/// Bounds the work of choosing, and the depth of a Pipeline's recursion.
constexpr int kMaxStages = 12;

// Shares of L2.
constexpr double kLeastValue = 0.5;    // One thread's part of a value that would not stay there.
constexpr double kMostResident = 0.7;  // A pipeline's weights and rings.

class Chooser {
 public:
  Chooser(const plan::Graph& graph, const std::vector<ConvolutionMethod>& methods,
          const Machine& machine)
      : graph_(graph), methods_(methods), machine_(machine), piped_(graph.values.size()) {}

  /// The largest values gain the most, so they are the first to be offered a pipe.
  std::vector<bool> Choose() && {
    const std::vector<int> readers = graph_.CountReaders();
    std::vector<std::pair<double, int>> candidates;
    for (int i = 0; i + 1 < std::ssize(graph_.ops); ++i) {
      if (!RunsByRows(i) || !RunsByRows(i + 1)) continue;
      const plan::ValueId value = graph_.ops[i].output;
      if (readers[value] != 1 || graph_.ops[i + 1].inputs[0] != value) continue;
      const double bytes = 1.0 * sizeof(float) * out(i).size();
      if (bytes / machine_.threads > kLeastValue * machine_.l2_bytes)
        candidates.emplace_back(-bytes, i);
    }
    std::ranges::sort(candidates);
    for (const auto& [order, i] : candidates) {
      int first = i;
      int last = i + 1;
      while (first > 0 && IsPiped(first - 1)) --first;
      while (IsPiped(last)) ++last;
      piped_[graph_.ops[i].output] =
          last - first < kMaxStages && FitsCache(first, last) && RepeatsLittle(first, last);
    }
    return std::move(piped_);
  }

 private:
  const plan::Extent& in(int op) const { return graph_.values[graph_.ops[op].inputs[0]]; }
  const plan::Extent& out(int op) const { return graph_.values[graph_.ops[op].output]; }

  bool IsPiped(int op) const {
    return graph_.ops[op].output != plan::kNoValue && piped_[graph_.ops[op].output];
  }

  /// Whether the op's step will be a RowStep.
  bool RunsByRows(int op) const {
    const plan::Op& own = graph_.ops[op];
    if (own.is<plan::Convolution>()) return methods_[own.output].runs_by_rows();
    return own.is<plan::Pooling, plan::Affine, plan::Expression, plan::Call, plan::Quantize,
                  plan::Int8Convolution>();
  }

  /// Whether the weights and the rings of ops `first` to `last` leave some of L2 for what passes.
  bool FitsCache(int first, int last) const {
    double floats = 0;
    for (int op = first; op <= last; ++op) {
      if (const plan::Convolution* own = graph_.ops[op].convolution()) {
        const auto* int8 = graph_.ops[op].as<plan::Int8Convolution>();
        const int outputs = int8 != nullptr ? int8->outputs : out(op).c;
        floats +=
            1.0 * in(op).c / own->groups * outputs * own->window.y.kernel * own->window.x.kernel;
      }
      if (op > first)
        floats += 1.0 * Reach(graph_.ops[op]).Under(BandRows(out(op))) * in(op).w * in(op).c;
    }
    return floats * sizeof(float) <= kMostResident * machine_.l2_bytes;
  }

  /// Whether each thread gets enough rows, beside those that it has to make as its neighbour does.
  bool RepeatsLittle(int first, int last) const {
    if (machine_.threads == 1) return true;
    constexpr int kLeastRows = 3;
    constexpr double kMostRepeated = 0.12;
    const double share = 1.0 * out(last).n * out(last).h / machine_.threads;
    double rows = 1;
    double own_rows = 1;
    for (int op = last; op > first; --op) {
      const Reach reach(graph_.ops[op]);
      rows = (rows - 1) * reach.stride + reach.height;
      own_rows *= reach.stride;
    }
    return share >= kLeastRows && rows - own_rows <= kMostRepeated * share * own_rows;
  }

  const plan::Graph& graph_;
  const std::vector<ConvolutionMethod>& methods_;
  const Machine& machine_;
  std::vector<bool> piped_;
};

}  // namespace

std::vector<bool> ChoosePipes(const plan::Graph& graph,
                              const std::vector<ConvolutionMethod>& methods,
                              const Machine& machine) {
  return Chooser(graph, methods, machine).Choose();
}

}  // namespace infer::cpu
