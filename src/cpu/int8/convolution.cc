#include <fmt/format.h>

#include <algorithm>

#include "src/cpu/convolution.hpp"
#include "src/cpu/int8/filters.hpp"
#include "src/cpu/window_table.hpp"

namespace infer::cpu {
namespace {

constexpr int kTilePixels = Int8Kernels::kTilePixels;

/// Convolution as a matrix product of bytes. A task is one block of pixels and some panels of one
/// group.
class Int8Convolution final : public RowStep {
 public:
  explicit Int8Convolution(const Task& task)
      : RowStep(task),
        int8_(task.machine.int8()),
        filters_(task),
        table_(task, filters_.Padding()),
        words_(CeilDiv(filters_.depth(), 4)),
        rows_(RoundUp(words_ * taps(), int8_.row_grain)),
        outputs_(filters_.op().outputs / filters_.groups()),
        width_(RoundUp(outputs_, int8_.lanes)) {
    CutIntoTasks();
  }

  std::string method() const override {
    return fmt::format("int8 {} ({})", taps() == 1 ? "1x1" : "direct", int8_.name);
  }
  std::size_t thread_scratch() const override { return BlockFloats(); }
  std::size_t band_scratch(int /*rows*/) const override { return BlockFloats(); }
  Sink sink(const Context& context) const override { return ConvolutionSink(context, task()); }

  void Prepare(internal::ThreadPool& pool) override {
    const auto byte = [&](int input, int y, int x) {
      return 4 * words_ * (y * filters_.window().x.kernel + x) + input;
    };
    const auto column = [&](int output) -> Int8Filters::Layout::Column {
      const int within = output % outputs_ % int8_.panel_columns();
      const int panel = output % outputs_ - within;
      return {PanelOffset(output / outputs_, panel) + within,
              static_cast<std::size_t>(std::min(int8_.panel_columns(), width_ - panel))};
    };
    filters_.Pack({"int8 panels", PanelOffset(filters_.groups(), 0), rows_, byte, column}, pool);
  }

  void Run(const Context& context) const override {
    const Sink whole = sink(context);
    const int panels = CeilDiv(outputs_, int8_.panel_columns());
    context.pool.ForEach(blocks_ * chunks_, [&](int index, int thread) {
      const int first = index % blocks_ * block_pixels_;
      const Range chunk = Range::Chunk(panels, chunks_, index / blocks_);
      RunBlock({first, first + std::min(block_pixels_, out().pixels() - first)},
               {chunk.begin * int8_.panel_columns(),
                std::min(chunk.end * int8_.panel_columns(), outputs_)},
               lines(context), whole.From(first), context.scratch(thread));
    });
  }

  void RunBand(const Band& band) const override {
    const int first = band.rows.begin * out().w;
    const int pixels = band.rows.size() * out().w;
    for (int done = 0; done < pixels; done += block_pixels_) {
      RunBlock({first + done, first + std::min(done + block_pixels_, pixels)}, {0, outputs_},
               band.in, band.sink.From(done), band.scratch);
    }
  }

 private:
  int taps() const { return filters_.window().y.kernel * filters_.window().x.kernel; }

  std::size_t PanelOffset(int group, int column) const {
    return (std::size_t{1} * group * width_ + column) * rows_;
  }

  std::size_t BlockFloats() const {
    return table_.scratch_size(block_pixels_) +
           RoundUp<std::size_t>(Int8Kernels::ScratchFloats(block_pixels_, rows_), 32);
  }

  void RunBlock(Range pixels, Range columns, const Lines& from, const Sink& to,
                float* scratch) const {
    table_.Fill(from, pixels, scratch);
    Inputs inputs = table_.Filled(pixels.size(), scratch);
    for (int group = 0; group < filters_.groups(); ++group, inputs.shift += words_) {
      const int first = group * outputs_;
      int8_.product({.in = inputs,
                     .weights = filters_.packed() + PanelOffset(group, columns.begin),
                     .rows = rows_,
                     .scratch = scratch + table_.scratch_size(block_pixels_),
                     .to = filters_.SinkOf(to, {first + columns.begin, first + columns.end})});
    }
  }

  void CutIntoTasks() {
    // With weights that stay in L2, a block's rows should stay in L1. Other weights are fetched
    // once for each block, so then blocks are as large as L2 allows.
    constexpr std::size_t kRowsInL1 = 16 << 10;
    const std::size_t l2 = task().machine.l2_bytes;
    const std::size_t weight_bytes = sizeof(float) * PanelOffset(filters_.groups(), 0);
    const std::size_t row_bytes = sizeof(float) * rows_;
    const int tiles = CeilDiv(out().pixels(), kTilePixels);
    const std::size_t room = weight_bytes <= l2 / 2 ? kRowsInL1 : l2 / 4;
    blocks_ = CeilDiv(
        tiles, static_cast<int>(std::clamp<std::size_t>(room / row_bytes / kTilePixels, 1, 8)));

    // Threads share the smaller of the two sides, and each fetches only its part of the larger.
    constexpr double kWorthAHandOver = 5e4;  // Dot products.
    const int panels = CeilDiv(outputs_, int8_.panel_columns());
    const int wanted = static_cast<int>(
        std::clamp<double>(1.0 * out().pixels() * rows_ * width_ / kWorthAHandOver, 1, threads()));
    if (weight_bytes > row_bytes * out().pixels()) chunks_ = std::min(panels, wanted);
    const int shares = CeilDiv(wanted, chunks_);
    block_pixels_ = RoundUp(CeilDiv(out().pixels(), RoundUp(blocks_, shares)), kTilePixels / 2);
    if (block_pixels_ > kTilePixels && blocks_ >= 4 * shares)
      block_pixels_ = RoundUp(block_pixels_, kTilePixels);
    blocks_ = CeilDiv(out().pixels(), block_pixels_);
  }

  const Int8Kernels& int8_;
  Int8Filters filters_;
  WindowTable table_;
  int words_;    // Of one group of an input pixel.
  int rows_;     // Of a panel.
  int outputs_;  // Of one group.
  int width_;    // Those, rounded up to whole vectors.
  int block_pixels_ = 0;
  int blocks_ = 0;
  int chunks_ = 1;  // Into which a group's panels are cut.
};

}  // namespace

std::unique_ptr<Step> MakeInt8Convolution(const Task& task) {
  const Int8Filters filters(task);
  if (filters.groups() > 1 && filters.depth() == 1) return MakeInt8Depthwise(task);
  return std::make_unique<Int8Convolution>(task);
}

}  // namespace infer::cpu
