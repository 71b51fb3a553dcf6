// The steps that apply one function to every value, whatever its channel.

#include <algorithm>
#include <cstddef>
#include <exception>

#include "src/cpu/row_step.hpp"
#include "src/plan/faults.hpp"

namespace infer::cpu {
namespace {

/// Cuts a value into runs of adjacent floats.
class PointwiseStep : public RowStep {
 public:
  using RowStep::RowStep;

  void Run(const Context& context) const final {
    constexpr int kCost = 2;
    const Source from = context.source(in());
    const Sink to = sink(context);
    if (in().dense() && out().dense()) {
      return context.ForRanges(out().size(), kCost, [&](Range range, int /*thread*/) {
        Apply(from.data + range.begin, range.size(), to.data + range.begin);
      });
    }
    context.ForRanges(out().pixels(), std::int64_t{kCost} * out().c,
                      [&](Range range, int /*thread*/) {
                        ApplyToPixels(from.From(range.begin), range.size(), to.From(range.begin));
                      });
  }

  void RunBand(const Band& band) const final {
    for (int row = band.rows.begin; row < band.rows.end; ++row) {
      ApplyToPixels(band.in[row], out().w,
                    band.sink.From(std::ptrdiff_t{row - band.rows.begin} * out().w));
    }
  }

 private:
  /// `to` is `from`, or does not overlap it.
  virtual void Apply(const float* from, int count, float* to) const = 0;

  void ApplyToPixels(Source from, int pixels, const Sink& to) const {
    if (from.stride == out().c && to.stride == out().c)
      return Apply(from.data, pixels * out().c, to.data);
    for (int pixel = 0; pixel < pixels; ++pixel) Apply(from.at(pixel), out().c, to.at(pixel));
  }
};

class Expression final : public PointwiseStep {
 public:
  using PointwiseStep::PointwiseStep;

  std::string method() const override { return "expression"; }

 private:
  void Apply(const float* from, int count, float* to) const override {
    kernels().expression(task().as<plan::Expression>(), from, count, to);
  }
};

class Call final : public PointwiseStep {
 public:
  using PointwiseStep::PointwiseStep;

  std::string method() const override { return "pointwise"; }

 private:
  void Apply(const float* from, int count, float* to) const override try {
    task().as<plan::Call>().function(from, count, to);
  } catch (const std::exception& error) {
    throw plan::LayerFault(task().op.layers.front(), error.what());
  }
};

}  // namespace

std::unique_ptr<Step> MakeCall(const Task& task) { return std::make_unique<Call>(task); }

std::unique_ptr<Step> MakeExpression(const Task& task) {
  return std::make_unique<Expression>(task);
}

}  // namespace infer::cpu
