#include <algorithm>
#include <numeric>

#include "src/cpu/convolution.hpp"
#include "src/cpu/filters.hpp"
#include "src/cpu/phases.hpp"

namespace infer::cpu {
namespace {

/// How most networks upsample. The pixels of one phase of an output row are a depthwise convolution
/// of the input, with that phase's taps.
class DepthwiseDeconvolution final : public Step {
 public:
  explicit DepthwiseDeconvolution(const Task& task)
      : Step(task), filters_(task), down_(window().y), across_(window().x) {}

  std::string method() const override { return "depthwise deconvolution"; }
  std::size_t thread_scratch() const override {
    return RoundUp<std::size_t>(kFloatsInPointer * window().y.kernel, 32);
  }

  void Prepare(internal::ThreadPool& /*pool*/) override {
    const std::size_t taps = filters_.taps();
    const int lanes = kernels().lanes;
    filters_.Pack("depthwise phases", taps * RoundUp(out().c, lanes), [&](float* packed) {
      Phases::ForEachTap(down_, across_, [&](std::size_t tap) {
        for (int c = 0; c < out().c; ++c)
          packed[taps * (c - c % lanes) + c % lanes] =
              filters_.raw()[c * taps + tap] * filters_.scale(c);
        packed += lanes;
      });
    });
  }

  void Run(const Context& context) const override {
    const Sink whole = ConvolutionSink(context, task());
    context.ForRanges(
        out().n * out().h, std::int64_t{out().w} * out().c, [&](Range rows, int thread) {
          auto** lines = reinterpret_cast<const float**>(context.scratch(thread));
          for (int row = rows.begin; row < rows.end; ++row)
            RunRow(context.source(in()), whole.From(std::ptrdiff_t{row} * out().w), row, lines);
        });
  }

 private:
  const plan::Window& window() const { return task().as<plan::Convolution>().window; }

  void RunRow(Source source, const Sink& to, int row, const float** lines) const {
    const Phases::Phase& ys = down_.of(row % out().h);
    std::size_t above = 0;
    std::size_t visible = 0;
    for (const int tap : ys.taps) {
      const std::ptrdiff_t y = down_.Source(row % out().h, tap);
      if (y < 0) ++above;
      if (y >= 0 && y < in().h)
        lines[visible++] = source.at((std::ptrdiff_t{row / out().h} * in().h + y) * in().w);
    }

    const plan::Slide& slide = window().x;
    for (int x = 0; x < std::min(slide.stride, out().w); ++x) {
      const Phases::Phase& xs = across_.of(x);
      Sink sink = to.From(x);
      sink.stride *= slide.stride;
      sink.residual.stride *= slide.stride;
      const std::size_t first_tap = Phases::FirstTap(ys, xs, slide.kernel) + above * xs.taps.size();
      kernels().depthwise(
          {.lines = {lines, visible},
           .stride = source.stride,
           .in_width = in().w,
           .x = {.kernel = static_cast<int>(xs.taps.size()),
                 .pad = xs.taps.empty() ? 0 : static_cast<int>(-across_.Source(x, xs.taps[0])),
                 .dilation = slide.dilation / std::gcd(slide.dilation, slide.stride)},
           .width = CeilDiv(out().w - x, slide.stride),
           .channels = out().c,
           .sink = sink},
          {filters_.packed() + first_tap * kernels().lanes, filters_.taps()}, 1);
    }
  }

  Filters filters_;
  Phases down_;
  Phases across_;
};

}  // namespace

std::unique_ptr<Step> MakeDepthwiseDeconvolution(const Task& task) {
  return std::make_unique<DepthwiseDeconvolution>(task);
}

}  // namespace infer::cpu
