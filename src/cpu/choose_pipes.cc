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
    std::vector<std::pair<int, int>> candidates;
    for (int i = 0; i + 1 < std::ssize(graph_.ops); ++i) {
      if (!RunsByRows(i) || !RunsByRows(i + 1)) continue;
      const plan::ValueId value = graph_.ops[i].output;
      if (readers[value] != 1 || graph_.ops[i + 1].inputs[0] != value) continue;
      candidates.emplace_back(-out(i).size(), i);
    }
    std::ranges::sort(candidates);
    for (const auto& [order, i] : candidates) {
      int first = i;
      int last = i + 1;
      while (first > 0 && IsPiped(first - 1)) --first;
      while (IsPiped(last)) ++last;
      piped_[graph_.ops[i].output] =
          last - first < kMaxStages && HasRowsForAll(last) && FitsCache(first, last) &&
          (SavesFetching(first, i, last) || SavesWaiting(first, i, last));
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
    return own.is<plan::Pooling, plan::Affine, plan::Expression, plan::Call, plan::Shuffle,
                  plan::Quantize, plan::Int8Convolution>();
  }

  /// In elements, which is also the multiply-adds for each pixel of the output.
  double Weights(int op) const {
    const plan::Convolution* own = graph_.ops[op].convolution();
    if (own == nullptr) return 0;
    const auto* int8 = graph_.ops[op].as<plan::Int8Convolution>();
    const int outputs = int8 != nullptr ? int8->outputs : out(op).c;
    return 1.0 * in(op).c / own->groups * outputs * own->window.y.kernel * own->window.x.kernel;
  }

  /// In multiply-adds, where storing an element counts as several.
  double PixelWork(int op) const {
    constexpr double kStore = 4;
    return Weights(op) + kStore * out(op).c;
  }

  /// The rows of an op's output that two threads both make, in a pipeline that ends with `last`.
  double RepeatedRows(int op, int last) const {
    double rows = 0;
    for (int reader = last; reader > op; --reader) {
      const Reach reach(graph_.ops[reader]);
      rows = (rows - 1) * reach.stride + reach.height;
    }
    return std::max(rows, 0.0);
  }

  double RepeatedWork(int first, int last) const {
    double work = 0;
    for (int op = first; op < last; ++op)
      work += RepeatedRows(op, last) * out(op).w * PixelWork(op);
    return work;
  }

  double RowsOfThread(int op) const { return 1.0 * out(op).n * out(op).h / machine_.threads; }

  bool HasRowsForAll(int last) const {
    constexpr int kLeastRows = 3;
    return machine_.threads == 1 || RowsOfThread(last) >= kLeastRows;
  }

  // There are two reasons to pipe the output of `op`, which would join ops `first` to `last`.

  /// The value would not stay in L2, and the threads repeat only a small share of their rows.
  bool SavesFetching(int first, int op, int last) const {
    constexpr double kMostRepeated = 0.12;
    const double bytes = 1.0 * sizeof(float) * out(op).size() / machine_.threads;
    return bytes > kLeastValue * machine_.l2_bytes &&
           (machine_.threads == 1 ||
            RepeatedRows(first, last) <= kMostRepeated * RowsOfThread(first));
  }

  /// The threads wait for each other once less, and the rows stay on their core. That is of no use
  /// to ops that are too small for several threads, or whose threads do better to divide the
  /// weights.
  bool SavesWaiting(int first, int op, int last) const {
    constexpr double kWait = 2e5;  // In multiply-adds.
    double work = 0;
    for (const int own : {op, op + 1}) {
      if (Weights(own) > 2.0 * in(own).size() + 2.0 * out(own).size()) return false;
      work += out(own).pixels() * PixelWork(own);
    }
    const double repeated =
        RepeatedWork(first, last) - RepeatedWork(first, op) - RepeatedWork(op + 1, last);
    return machine_.threads > 1 && work >= 4 * kWait && repeated <= kWait;
  }

  /// Whether the weights and the rings of ops `first` to `last` leave some of L2 for what passes.
  bool FitsCache(int first, int last) const {
    double floats = 0;
    for (int op = first; op <= last; ++op) {
      floats += Weights(op);
      if (op > first)
        floats += 1.0 * Reach(graph_.ops[op]).Under(BandRows(out(op))) * in(op).w * in(op).c;
    }
    return floats * sizeof(float) <= kMostResident * machine_.l2_bytes;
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
