#include <algorithm>
#include <vector>

#include "src/cpu/convolution.hpp"
#include "src/cpu/filters.hpp"
#include "src/cpu/phases.hpp"

namespace infer::cpu {
namespace {

constexpr int kBlockPixels = 48;

/// Deconvolution as a direct convolution for each pair of phases, which gathers where the plain
/// layer scatters. So each output is written once, and no zeros are multiplied.
class TransposedConvolution final : public Step {
 public:
  explicit TransposedConvolution(const Task& task)
      : Step(task),
        filters_(task),
        panels_(filters_.CutIntoPanels()),
        depth_(filters_.depth()),
        taps_(filters_.taps()),
        down_(window().y),
        across_(window().x),
        zeros_(in().c) {}

  std::string method() const override { return "deconvolution"; }
  std::size_t thread_scratch() const override { return kFloatsInPointer * kBlockPixels * taps_; }

  void Prepare(internal::ThreadPool& pool) override {
    filters_.Pack("phases", panels_.back().end() * taps_ * depth_, [&](float* packed) {
      pool.ForEach(static_cast<int>(panels_.size()), [&](int panel, int /*thread*/) {
        PackPanel(panels_[panel], packed + panels_[panel].offset * taps_ * depth_);
      });
    });
  }

  void Run(const Context& context) const override {
    const Sink whole = ConvolutionSink(context, task());
    const std::ptrdiff_t stride = window().x.stride;
    context.ForRanges(
        out().n * out().h, std::int64_t{out().w} * out().c * 4, [&](Range rows, int thread) {
          auto** table = reinterpret_cast<const float**>(context.scratch(thread));
          for (int row = rows.begin; row < rows.end; ++row) {
            for (std::ptrdiff_t phase = 0; phase < std::min<std::ptrdiff_t>(stride, out().w);
                 ++phase) {
              for (std::ptrdiff_t x = phase; x < out().w; x += stride * kBlockPixels) {
                RunBlock(context.source(in()), whole, row, x, table);
              }
            }
          }
        });
  }

 private:
  const plan::Convolution& convolution() const { return task().as<plan::Convolution>(); }
  const plan::Window& window() const { return convolution().window; }

  /// The pixels of one output row from `x` on, a stride apart.
  void RunBlock(Source source, const Sink& whole, int row, std::ptrdiff_t x,
                const float** table) const {
    const std::ptrdiff_t stride = window().x.stride;
    const int pixels = std::min<std::ptrdiff_t>(kBlockPixels, CeilDiv(out().w - x, stride));
    const Phases::Phase& ys = down_.of(row % out().h);
    const Phases::Phase& xs = across_.of(x);
    const float** entry = table;
    for (const int ky : ys.taps) {
      const std::ptrdiff_t y = down_.Source(row % out().h, ky);
      const std::ptrdiff_t line = (std::ptrdiff_t{row / out().h} * in().h + y) * in().w;
      for (const int kx : xs.taps) {
        const std::ptrdiff_t first = across_.Source(x, kx);
        for (std::ptrdiff_t column = first; column < first + pixels; ++column) {
          const bool inside = y >= 0 && y < in().h && column >= 0 && column < in().w;
          *entry++ = inside ? source.at(line + column) : zeros_.data();
        }
      }
    }

    const std::size_t first_tap = Phases::FirstTap(ys, xs, window().x.kernel);
    for (const Panel& panel : panels_) {
      Sink sink = whole.From(std::ptrdiff_t{row} * out().w + x, panel.first_output);
      sink.stride *= stride;
      sink.residual.stride *= stride;
      kernels().product(
          {.in = {table, panel.first_input, pixels,
                  static_cast<int>(ys.taps.size() * xs.taps.size()), depth_},
           .weights = filters_.packed() + (panel.offset * taps_ + first_tap * panel.width) * depth_,
           .columns = panel.columns,
           .scale = nullptr,
           .sink = sink});
    }
  }

  void PackPanel(const Panel& panel, float* row) const {
    const float* weights = filters_.raw();
    const std::size_t outputs = out().c / convolution().groups;
    Phases::ForEachTap(down_, across_, [&](std::size_t tap) {
      for (int input = panel.first_input; input < panel.first_input + depth_;
           ++input, row += panel.width) {
        for (int column = 0; column < panel.columns; ++column) {
          const int output = panel.first_output + column;
          row[column] =
              weights[(input * outputs + output % outputs) * taps_ + tap] * filters_.scale(output);
        }
      }
    });
  }

  Filters filters_;
  std::vector<Panel> panels_;
  int depth_;  // The input channels of one group.
  std::size_t taps_;
  Phases down_;
  Phases across_;
  std::vector<float> zeros_;
};

}  // namespace

std::unique_ptr<Step> MakeTransposedConvolution(const Task& task) {
  return std::make_unique<TransposedConvolution>(task);
}

}  // namespace infer::cpu
