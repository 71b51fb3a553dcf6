#pragma once

#include <algorithm>
#include <cstddef>

#include "src/cpu/row_step.hpp"

namespace infer::cpu {

/// What pooling and depthwise convolution share: each channel of the output comes from a window
/// over the same channel of the input.
class ChannelwiseStep : public RowStep {
 public:
  ChannelwiseStep(const Task& task, const plan::Window& window) : RowStep(task), window_(window) {}

  std::size_t thread_scratch() const final { return band_scratch(1); }

  std::size_t band_scratch(int /*rows*/) const final {
    return RoundUp<std::size_t>(kFloatsInPointer * std::min(window_.y.kernel, in().h), 32);
  }

  void Run(const Context& context) const final {
    // Where there are too few rows to go round, the channels are cut up as well.
    constexpr int kChannelGrain = 64;
    const int rows = out().n * out().h;
    const int grains = CeilDiv(out().c, kChannelGrain);
    const int parts = std::min(grains, CeilDiv(4 * (threads() - 1) + 1, rows));
    const std::int64_t taps =
        std::int64_t{std::min(window_.y.kernel, in().h)} * std::min(window_.x.kernel, in().w);
    const Sink whole = sink(context);
    context.ForRanges(
        rows * parts, taps * out().w * out().c / parts / 4 + 1, [&](Range pieces, int thread) {
          for (int piece = pieces.begin; piece < pieces.end; ++piece) {
            const int row = piece / parts;
            const Range part = Range::Chunk(grains, parts, piece % parts);
            MakeRow(row, {part.begin * kChannelGrain, std::min(part.end * kChannelGrain, out().c)},
                    lines(context), whole.From(std::ptrdiff_t{row} * out().w),
                    context.scratch(thread));
          }
        });
  }

  void RunBand(const Band& band) const final {
    for (int row = band.rows.begin; row < band.rows.end; ++row) {
      MakeRow(row, {0, out().c}, band.in,
              band.sink.From(std::ptrdiff_t{row - band.rows.begin} * out().w), band.scratch);
    }
  }

 protected:
  const plan::Window& window() const { return window_; }

  /// `y` is the row of the output's picture.
  virtual void RunRow(const WindowRow& row, int y, int first_channel) const = 0;

 private:
  void MakeRow(int row, Range channels, const Lines& from, const Sink& to, float* scratch) const {
    const int y = row % out().h;
    const plan::Interval taps = window_.y.VisibleTaps(y, in().h);
    auto** visible_lines = reinterpret_cast<const float**>(scratch);
    for (std::ptrdiff_t i = 0; i < taps.size(); ++i) {
      const auto line =
          static_cast<int>(window_.y.Start(y) + (taps.begin + i) * window_.y.dilation);
      visible_lines[i] = from[row / out().h * in().h + line].at(0, channels.begin);
    }
    RunRow({.lines = {visible_lines, visible_lines + taps.size()},
            .stride = from.source.stride,
            .in_width = in().w,
            .x = window_.x,
            .width = out().w,
            .channels = channels.size(),
            .sink = to.From(0, channels.begin)},
           y, channels.begin);
  }

  const plan::Window& window_;
};

}  // namespace infer::cpu
