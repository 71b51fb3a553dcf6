#include "src/cpu/step.hpp"

namespace infer::cpu {
namespace {

/// An exponential or two roots cost about as much as moving this many floats.
constexpr std::int64_t kCostOfValue = 4;

class Lrn final : public Step {
 public:
  using Step::Step;

  std::string method() const override { return "lrn"; }
  std::size_t thread_scratch() const override {
    return RoundUp<std::size_t>(std::size_t{0} + out().c + task().as<plan::Lrn>().size, 32);
  }

  void Run(const Context& context) const override {
    context.ForRanges(out().pixels(), kCostOfValue * out().c, [&](Range pixels, int thread) {
      kernels().lrn(task().as<plan::Lrn>(), context.source(in()).From(pixels.begin), pixels.size(),
                    out().c, context.scratch(thread), context.sink(task()).From(pixels.begin));
    });
  }
};

class Softmax final : public Step {
 public:
  using Step::Step;

  std::string method() const override { return "softmax"; }

  void Run(const Context& context) const override {
    const std::int64_t cost = kCostOfValue * std::max(out().c, kernels().lanes);
    context.ForRanges(out().pixels(), cost, [&](Range pixels, int /*thread*/) {
      kernels().softmax(context.source(in()).From(pixels.begin), pixels.size(), out().c,
                        context.sink(task()).From(pixels.begin));
    });
  }
};

class Normalize final : public Step {
 public:
  using Step::Step;

  std::string method() const override { return "normalize"; }

  void Run(const Context& context) const override {
    context.ForRanges(out().pixels(), out().c, [&](Range pixels, int /*thread*/) {
      kernels().normalize(task().as<plan::Normalize>().eps, context.source(in()).From(pixels.begin),
                          pixels.size(), out().c, context.sink(task()).From(pixels.begin));
    });
  }
};

}  // namespace

std::unique_ptr<Step> MakeNormalization(const Task& task) {
  if (task.op.is<plan::Lrn>()) return std::make_unique<Lrn>(task);
  if (task.op.is<plan::Normalize>()) return std::make_unique<Normalize>(task);
  return std::make_unique<Softmax>(task);
}

}  // namespace infer::cpu
