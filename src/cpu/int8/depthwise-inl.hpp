// Depthwise convolution of bytes. Four rows of the input are interleaved, so that a word is a
// column of one channel, and one dot product does four taps.

HWY_BEFORE_NAMESPACE();
namespace infer::cpu::HWY_NAMESPACE {

/// Writes [columns][kPanel] words from up to four `lines`, from pixel `start` and `word` on.
template <int kLines, class Lanes>
HWY_NOINLINE void InterleaveLines(const Int8DepthwiseRow& row, const Source* shared_lines,
                                  std::ptrdiff_t start, int columns, int word, Lanes lanes,
                                  std::int32_t* to) {
  Source lines[kLines];  // Copied so that the compiler need not assume aliasing.
  std::copy_n(shared_lines, kLines, lines);
  const Vector padding = lanes.Load(row.padding + word);
  const std::ptrdiff_t width = row.in_width;
  for (std::ptrdiff_t x = start; x < start + columns; ++x, to += kPanel) {
    const bool inside = x >= 0 && x < width;
    Vector rows[4];
    INFER_UNROLL
    for (int i = 0; i < 4; ++i) {
      rows[i] = i >= kLines ? hn::Zero(kTag)
                : inside    ? lanes.Load(lines[i % kLines].at(x, word))
                            : padding;
    }
    InterleaveBytes(rows, to);
  }
}

/// Sums `pixels` results of kVectors each, from `groups` planes of interleaved lines.
template <class Dot, int kVectors>
HWY_NOINLINE void DotColumns(const std::int32_t* in, std::ptrdiff_t plane, int groups,
                             plan::Slide x, const std::int32_t* weights, int pixels,
                             std::int32_t* out) {
  constexpr int kPixels = kRegisters / 8;
  const std::ptrdiff_t to_pixel = std::ptrdiff_t{x.stride} * kPanel;
  const std::ptrdiff_t to_tap = std::ptrdiff_t{x.dilation} * kPanel;
  for (std::ptrdiff_t first = 0; first < pixels; first += kPixels) {
    Words sums[kPixels * kVectors];
    INFER_UNROLL
    for (int i = 0; i < kPixels * kVectors; ++i) sums[i] = hn::Zero(kWordTag);
    const std::int32_t* taps = weights;
    for (int group = 0; group < groups; ++group) {
      const std::int32_t* column = in + group * plane + first * to_pixel;
      for (int tap = 0; tap < x.kernel; ++tap, column += to_tap, taps += kPanel) {
        INFER_UNROLL
        for (std::ptrdiff_t v = 0; v < kVectors; ++v) {
          const Words w = hn::Load(kWordTag, taps + v * kLanes);
          INFER_UNROLL
          for (int p = 0; p < kPixels; ++p) {
            Words& sum = sums[v * kPixels + p];
            sum = Dot::Add(sum, hn::Load(kWordTag, column + p * to_pixel + v * kLanes), w);
          }
        }
      }
    }
    INFER_UNROLL
    for (std::ptrdiff_t i = 0; i < std::ptrdiff_t{kPixels} * kVectors; ++i)
      hn::Store(sums[i], kWordTag, out + (first + i % kPixels) * kPanel + i / kPixels * kLanes);
  }
}

template <class Dot>
void DepthwiseBytes(const Int8DepthwiseRow& row) {
  HWY_ALIGN std::int32_t sums[kTilePixels * kPanel];
  auto* interleaved = reinterpret_cast<std::int32_t*>(row.scratch);
  const int groups = static_cast<int>(row.lines.size() + 3) / 4;
  const std::ptrdiff_t plane =
      (std::ptrdiff_t{kTilePixels} * row.x.stride + row.x.reach()) * kPanel;
  for (int first = 0; first < row.width; first += kTilePixels) {
    const int pixels = std::min(kTilePixels, row.width - first);
    const int columns = (pixels - 1) * row.x.stride + static_cast<int>(row.x.reach());
    for (int c = 0; c < row.to.channels; c += kPanel) {
      const int channels = std::min(kPanel, row.to.channels - c);
      for (std::ptrdiff_t group = 0; group < groups; ++group) {
        const std::span lines = row.lines.subspan(4 * group);
        WithConstant<4>(std::min<int>(4, std::ssize(lines)), [&](auto count) HWY_ATTR {
          WithLanes((channels + 3) / 4, [&](auto lanes) HWY_ATTR {
            InterleaveLines<count.value>(row, lines.data(), row.x.Start(first), columns, c / 4,
                                         lanes, interleaved + group * plane);
          });
        });
      }
      WithConstant<4>((channels + kLanes - 1) / kLanes, [&](auto vectors) HWY_ATTR {
        DotColumns<Dot, vectors.value>(interleaved, plane, groups, row.x,
                                       row.weights + std::ptrdiff_t{c} * groups * row.x.kernel,
                                       pixels, sums);
      });
      Requantize({sums, kPanel, first, c, pixels}, row.to);
    }
  }
}

}  // namespace infer::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
