#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "src/cpu/row_step.hpp"

namespace infer::cpu {

/// For each value, whether it is to be *piped*: handed from its op to the next a few rows at a
/// time, through memory that stays in one core's L2. `methods` is by value too.
std::vector<bool> ChoosePipes(const plan::Graph& graph,
                              const std::vector<ConvolutionMethod>& methods,
                              const Machine& machine);

/// The rows that a stage makes at a time: enough pixels to be worth fetching its weights for.
int BandRows(const plan::Extent& out);

/// How an op's window moves down its input, in rows.
struct Reach {
  explicit Reach(const plan::Op& op);

  /// The input rows under so many adjacent output rows.
  std::ptrdiff_t Under(std::ptrdiff_t rows) const { return (rows - 1) * stride + height; }

  std::ptrdiff_t height = 1;
  std::ptrdiff_t stride = 1;
  std::ptrdiff_t pad = 0;
};

/// Runs consecutive steps, all but the last of whose outputs are piped. Each thread makes its own
/// rows of the last output, and pulls what they need through rings of its own. Where two threads
/// need a row, both make it, with the same result.
class Pipeline {
 public:
  /// The steps have to outlive it.
  explicit Pipeline(std::span<const RowStep* const> steps);

  std::size_t size() const { return stages_.size(); }

  /// In floats.
  std::size_t thread_scratch() const { return thread_floats_; }

  /// If there are `seconds`, appends each step's share of the time to them.
  void Run(const Context& context, std::vector<double>* seconds) const;

 private:
  struct Stage {
    const RowStep* step;
    Reach reach;
    int band_rows;
    int ring_rows = 0;  // Of its output; none for the last stage.
    std::size_t ring_offset = 0;

    const Operand& in() const { return step->task().inputs[0]; }
    const Operand& out() const { return step->task().output; }
  };

  /// How far one thread has got with one stage. These start its scratch memory.
  struct Progress {
    Range held;  // Of the output's rows.
    double seconds;
  };

  struct Worker {
    const Context& context;
    float* scratch;
    bool timed;

    Progress* progress() const { return reinterpret_cast<Progress*>(scratch); }
  };

  void Make(const Worker& worker, std::size_t stage, Range rows) const;
  void RunBand(const Worker& worker, std::size_t stage, Range rows) const;

  std::vector<Stage> stages_;
  std::size_t band_offset_ = 0;  // Of the steps' own scratch memory.
  std::size_t thread_floats_ = 0;
};

}  // namespace infer::cpu
