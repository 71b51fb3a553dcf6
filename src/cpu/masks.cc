// The steps that make and follow the indices of maxima.

#include <algorithm>
#include <vector>

#include "src/cpu/step.hpp"
#include "src/plan/faults.hpp"

namespace infer::cpu {
namespace {

/// What each of the `windows` covers of an axis of that `length`.
std::vector<plan::Interval> Covered(const plan::Slide& slide, int windows, int length) {
  std::vector<plan::Interval> covered(windows);
  for (int i = 0; i < windows; ++i) {
    const plan::Cover cover(slide, i, length);
    covered[i] = {cover.begin, cover.end};
  }
  return covered;
}

/// Locate and Unpool, where each result looks through a rectangle of the inputs.
class Search final : public Step {
 public:
  explicit Search(const Task& task) : Step(task) {
    if (locates()) {
      const plan::Window& window = task.as<plan::Locate>().window;
      rows_ = Covered(window.y, out().h, in().h);
      columns_ = Covered(window.x, out().w, in().w);
    } else {
      rows_ = task.as<plan::Unpool>().rows;
      columns_ = task.as<plan::Unpool>().columns;
    }
  }

  std::string method() const override { return locates() ? "locate maxima" : "unpool"; }

  void Run(const Context& context) const override {
    const auto kernel = locates() ? kernels().locate : kernels().unpool;
    const Source indices = locates() ? Source{} : context.source(in(1));
    const std::int64_t cost = std::max(in().area(), out().area()) / out().h * std::int64_t{out().c};
    context.ForRanges(out().n * out().h, cost, [&](Range rows, int /*thread*/) {
      for (int row = rows.begin; row < rows.end; ++row) {
        const std::ptrdiff_t first = std::ptrdiff_t{row / out().h} * in().area();
        kernel({.values = context.source(in()).From(first),
                .indices = indices.From(first),
                .in_width = in().w,
                .rows = rows_[row % out().h],
                .columns = columns_.data(),
                .first_index = row % out().h * out().w,
                .width = out().w,
                .channels = out().c,
                .sink = context.sink(task()).From(std::ptrdiff_t{row} * out().w)});
      }
    });
  }

 private:
  bool locates() const { return task().op.is<plan::Locate>(); }

  std::vector<plan::Interval> rows_;
  std::vector<plan::Interval> columns_;
};

/// An index may be anywhere in its picture, so only pictures and channels can be shared out.
class Scatter final : public Step {
 public:
  using Step::Step;

  std::string method() const override { return "scatter"; }
  std::size_t shared_scratch() const override {
    return static_cast<std::size_t>(out().n) * out().c;
  }

  void Run(const Context& context) const override {
    const Sink sink = context.sink(task());
    context.ForRanges(out().pixels(), out().c, [&](Range pixels, int /*thread*/) {
      for (int p = pixels.begin; p < pixels.end; ++p) std::fill_n(sink.at(p), out().c, 0.0F);
    });
    const std::span strays(context.shared_scratch, shared_scratch());
    std::ranges::fill(strays, -1.0F);

    constexpr int kBand = 16;  // Channels that fill a cache line.
    const int bands = CeilDiv(out().c, kBand);
    const std::int64_t cost = std::int64_t{in().area()} * kBand;
    context.ForRanges(out().n * bands, cost, [&](Range range, int /*thread*/) {
      for (int i = range.begin; i < range.end; ++i) {
        const int first = i % bands * kBand;
        PutBand(context, i / bands, first, std::min(kBand, out().c - first));
      }
    });
    plan::RefuseStrays(task(), strays);
  }

 private:
  void PutBand(const Context& context, std::ptrdiff_t picture, int first, int channels) const {
    const Source values = context.source(in(0)).From(picture * in().area(), first);
    const Source indices = context.source(in(1)).From(picture * in().area(), first);
    const Sink sink = context.sink(task()).From(picture * out().area(), first);
    float* strays = context.shared_scratch + picture * out().c + first;
    const double pixels = out().area();
    for (int p = 0; p < in().area(); ++p) {
      for (int c = 0; c < channels; ++c) {
        const float index = *indices.at(p, c);
        if (index >= 0 && index < pixels) {
          *sink.at(static_cast<int>(index), c) = *values.at(p, c);
        } else if (strays[c] == -1) {
          strays[c] = index;
        }
      }
    }
  }
};

}  // namespace

std::unique_ptr<Step> MakeMaskStep(const Task& task) {
  if (task.op.is<plan::Scatter>()) return std::make_unique<Scatter>(task);
  return std::make_unique<Search>(task);
}

}  // namespace infer::cpu
