// The steps that move values without changing them.

#include <algorithm>
#include <vector>

#include "src/cpu/row_step.hpp"

namespace infer::cpu {
namespace {

void CopyPixels(const Context& context, Source from, const Sink& to, int pixels, int channels) {
  if (from.stride == channels && to.stride == channels) {
    context.ForRanges(pixels * channels, 1, [&](Range range, int /*thread*/) {
      std::copy_n(from.data + range.begin, range.size(), to.data + range.begin);
    });
    return;
  }
  context.ForRanges(pixels, channels, [&](Range range, int /*thread*/) {
    for (int p = range.begin; p < range.end; ++p) std::copy_n(from.at(p), channels, to.at(p));
  });
}

/// Transposes each of `pictures` matrices, cutting along the longer side.
void TransposePictures(const Context& context, const Kernels& kernels, Source from, const Sink& to,
                       int pictures, int pixels, int channels) {
  const bool by_pixel = pixels >= channels;
  const int length = by_pixel ? pixels : channels;
  context.ForRanges(pictures * length, by_pixel ? channels : pixels, [&](Range range, int) {
    // In pieces whose strided side stays in the cache until its lines are full.
    constexpr int kPiece = 256;
    for (int at = range.begin, size = 0; at < range.end; at += size) {
      const std::ptrdiff_t picture = at / length;
      size = std::min({range.end - at, length - at % length, kPiece});
      const int p = by_pixel ? at % length : 0;
      const int c = by_pixel ? 0 : at % length;
      kernels.transpose(from.From(picture * pixels + p, c), by_pixel ? size : pixels,
                        by_pixel ? channels : size, to.From(picture * channels + c, p));
    }
  });
}

class Input final : public Step {
 public:
  using Step::Step;

  std::string method() const override { return "input"; }

  void Run(const Context& context) const override {
    const auto* planes = static_cast<const float*>(context.inputs[task().as<plan::Input>().slot]);
    const Sink sink = context.sink(task());
    if (out().flat()) return CopyPixels(context, {planes, out().c}, sink, out().pixels(), out().c);
    TransposePictures(context, kernels(), {planes, out().area()}, sink, out().n, out().c,
                      out().area());
  }
};

class Output final : public Step {
 public:
  using Step::Step;

  std::string method() const override { return "output"; }

  void Run(const Context& context) const override {
    float* planes = context.outputs[task().as<plan::Output>().slot];
    const Source source = context.source(in());
    if (in().flat()) return CopyPixels(context, source, {planes, in().c}, in().pixels(), in().c);
    TransposePictures(context, kernels(), source, {planes, in().area()}, in().n, in().area(),
                      in().c);
  }
};

class Transpose final : public Step {
 public:
  using Step::Step;

  std::string method() const override { return "transpose"; }

  void Run(const Context& context) const override {
    TransposePictures(context, kernels(), context.source(in()), context.sink(task()), in().n,
                      in().area(), in().c);
  }
};

class Shuffle final : public RowStep {
 public:
  using RowStep::RowStep;

  std::string method() const override { return "shuffle"; }

  void Run(const Context& context) const override {
    const Source from = context.source(in());
    const Sink to = sink(context);
    context.ForRanges(out().pixels(), out().c, [&](Range range, int /*thread*/) {
      Apply(from.From(range.begin), range.size(), to.From(range.begin));
    });
  }

  void RunBand(const Band& band) const override {
    for (int row = band.rows.begin; row < band.rows.end; ++row)
      Apply(band.in[row], out().w, band.sink.From(std::ptrdiff_t{row - band.rows.begin} * out().w));
  }

 private:
  void Apply(Source from, int pixels, const Sink& to) const {
    const int groups = task().as<plan::Shuffle>().groups;
    kernels().shuffle(from, pixels, groups, out().c / groups, to);
  }
};

class Literal final : public Step {
 public:
  using Step::Step;

  std::string method() const override { return "literal"; }

  void Run(const Context& context) const override {
    std::ranges::copy(task().as<plan::Literal>().values, context.address(out()));
  }
};

class Copy final : public Step {
 public:
  explicit Copy(const Task& task) : Step(task), moves_(task.Moves()) {}

  std::string method() const override { return "copy"; }

  void Run(const Context& context) const override {
    for (const auto& [from, to] : moves_) {
      CopyPixels(context, context.source(from), {context.address(to), to.placement.stride},
                 from.pixels(), from.c);
    }
  }

 private:
  std::vector<Task::Move> moves_;
};

}  // namespace

std::unique_ptr<Step> MakeInput(const Task& task) { return std::make_unique<Input>(task); }
std::unique_ptr<Step> MakeOutput(const Task& task) { return std::make_unique<Output>(task); }
std::unique_ptr<Step> MakeTranspose(const Task& task) { return std::make_unique<Transpose>(task); }
std::unique_ptr<Step> MakeShuffle(const Task& task) { return std::make_unique<Shuffle>(task); }
std::unique_ptr<Step> MakeLiteral(const Task& task) { return std::make_unique<Literal>(task); }
std::unique_ptr<Step> MakeCopy(const Task& task) { return std::make_unique<Copy>(task); }

}  // namespace infer::cpu
