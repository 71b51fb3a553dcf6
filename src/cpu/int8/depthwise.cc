#include <fmt/format.h>

#include <memory>
#include <vector>

#include "src/cpu/convolution.hpp"
#include "src/cpu/int8/filters.hpp"
#include "src/cpu/row_step.hpp"

namespace infer::cpu {
namespace {

class Int8Depthwise final : public RowStep {
 public:
  explicit Int8Depthwise(const Task& task)
      : RowStep(task), int8_(task.machine.int8()), filters_(task), padding_(filters_.Padding()) {}

  std::string method() const override { return "int8 depthwise"; }
  std::size_t thread_scratch() const override { return band_scratch(1); }
  Sink sink(const Context& context) const override { return ConvolutionSink(context, task()); }

  std::size_t band_scratch(int /*rows*/) const override {
    return line_floats() + RoundUp<std::size_t>(int8_.ScratchFloats(window()), 32);
  }

  void Prepare(internal::ThreadPool& pool) override {
    const int rows = CeilDiv(window().y.kernel, 4) * window().x.kernel;
    const std::size_t panel = int8_.panel_columns();
    const auto byte = [&](int /*input*/, int y, int x) {
      return 4 * (y / 4 * window().x.kernel + x) + y % 4;
    };
    const auto column = [&](int output) -> Int8Filters::Layout::Column {
      return {output / panel * panel * rows + output % panel, panel};
    };
    filters_.Pack({"int8 depthwise", RoundUp<std::size_t>(filters_.op().outputs, panel) * rows,
                   rows, byte, column},
                  pool);
  }

  void Run(const Context& context) const override {
    const Sink whole = sink(context);
    context.ForRanges(
        out().n * out().h, std::int64_t{out().w} * filters_.op().outputs,
        [&](Range rows, int thread) {
          RunBand({rows, lines(context), whole.From(std::ptrdiff_t{rows.begin} * out().w),
                   context.scratch(thread)});
        });
  }

  void RunBand(const Band& band) const override {
    const std::span lines(reinterpret_cast<Source*>(band.scratch), window().y.kernel);
    for (int row = band.rows.begin; row < band.rows.end; ++row) {
      std::int64_t y = window().y.Start(row % out().h);
      for (Source& line : lines) {
        line = y >= 0 && y < in().h ? band.in[row / out().h * in().h + static_cast<int>(y)]
                                    : Source{padding_.data(), 0};
        y += window().y.dilation;
      }
      const Sink to = band.sink.From(std::ptrdiff_t{row - band.rows.begin} * out().w);
      int8_.depthwise({.lines = lines,
                       .padding = padding_.data(),
                       .in_width = in().w,
                       .x = window().x,
                       .width = out().w,
                       .weights = filters_.packed(),
                       .scratch = band.scratch + line_floats(),
                       .to = filters_.SinkOf(to, {0, filters_.op().outputs})});
    }
  }

 private:
  const plan::Window& window() const { return filters_.window(); }

  std::size_t line_floats() const {
    return RoundUp<std::size_t>(sizeof(Source) / sizeof(float) * window().y.kernel, 32);
  }

  const Int8Kernels& int8_;
  Int8Filters filters_;
  std::vector<float> padding_;
};

}  // namespace

std::unique_ptr<Step> MakeInt8Depthwise(const Task& task) {
  return std::make_unique<Int8Depthwise>(task);
}

}  // namespace infer::cpu
