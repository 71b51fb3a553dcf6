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

  /// Each piece of the work is a block of rows and a strip of channels.
  void Run(const Context& context) const final {
    const int wanted = threads() == 1 ? 1 : 4 * threads();
    const int rows = out().n * out().h;
    const int strips = std::min(std::max(CachedStrips(out().h), wanted / rows), grains());
    const int blocks =
        std::min(RoundUp(std::max(CeilDiv(wanted, strips), out().n), threads()), rows);
    const std::int64_t taps =
        std::int64_t{std::min(window_.y.kernel, in().h)} * std::min(window_.x.kernel, in().w);
    const Sink whole = sink(context);
    context.ForRanges(
        blocks * strips, taps * out().size() / blocks / strips / 4 + 1,
        [&](Range pieces, int thread) {
          for (int piece = pieces.begin; piece < pieces.end; ++piece) {
            const Range block = Range::Chunk(rows, blocks, piece / strips);
            MakeStrip({block, lines(context), whole.From(std::ptrdiff_t{block.begin} * out().w),
                       context.scratch(thread)},
                      piece % strips, strips);
          }
        });
  }

  void RunBand(const Band& band) const final {
    const int strips = CachedStrips(band.rows.size());
    for (int strip = 0; strip < strips; ++strip) MakeStrip(band, strip, strips);
  }

 protected:
  const plan::Window& window() const { return window_; }

  /// `y` is the row of the output's picture.
  virtual void RunRow(const WindowRow& row, int y, int first_channel) const = 0;

 private:
  static constexpr int kChannelGrain = 64;

  int grains() const { return CeilDiv(out().c, kChannelGrain); }

  /// Adjacent rows share inputs and weights. This is how many strips the channels must be cut into
  /// for those to stay in L1, or 1 if that is of no use.
  int CachedStrips(int rows) const {
    constexpr std::int64_t kCachedFloats = 6 << 10;
    const std::int64_t fitting = kCachedFloats / kChannelGrain / window_.y.kernel / in().w;
    return rows == 1 || fitting == 0 ? 1 : CeilDiv(grains(), static_cast<int>(fitting));
  }

  void MakeStrip(const Band& band, int strip, int strips) const {
    const Range part = Range::Chunk(grains(), strips, strip);
    const Range channels{part.begin * kChannelGrain, std::min(part.end * kChannelGrain, out().c)};
    for (int row = band.rows.begin; row < band.rows.end; ++row) {
      MakeRow(row, channels, band.in,
              band.sink.From(std::ptrdiff_t{row - band.rows.begin} * out().w), band.scratch);
    }
  }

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
