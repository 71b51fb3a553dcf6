// Convolution whose groups are one channel, or so few that several groups share a vector.

HWY_BEFORE_NAMESPACE();
namespace infer::cpu::HWY_NAMESPACE {

/// Lane i of the result is the sum of lane i ^ j of each `sums[j * step]`.
template <int kDepth>
HWY_INLINE Vector AddAcrossGroup(const Vector* sums, std::ptrdiff_t step) {
  const hn::RebindToSigned<Tag> indices;
  Vector total = sums[0];
  INFER_UNROLL
  for (int j = 1; j < kDepth; ++j) {
    const auto partners = hn::Xor(hn::Iota(indices, 0), hn::Set(indices, j));
    total =
        hn::Add(total, hn::TableLookupLanes(sums[j * step], hn::IndicesFromVec(kTag, partners)));
  }
  return total;
}

/// kPixels adjacent results that see the same `taps` of any window. Inputs stay in their lanes,
/// with one sum for each result of their group, so lanes are exchanged only once, at the end.
template <int kDepth, int kPixels>
HWY_NOINLINE void GroupsRun(const WindowRow& row, Source weights, int x, plan::Interval taps,
                            plan::Interval channels) {
  const std::ptrdiff_t to_pixel = row.stride * row.x.stride;
  const std::ptrdiff_t to_tap = row.stride * row.x.dilation;
  const std::ptrdiff_t first = x * to_pixel - row.x.pad * row.stride + taps.begin * to_tap;
  const std::ptrdiff_t in_line = std::ptrdiff_t{row.x.kernel} * kDepth;
  const std::span<const float* const> lines = row.lines;
  const Sink sink = row.sink;  // Copied so that the compiler need not assume aliasing.

  ForEachVector(channels.end - channels.begin, [&](int offset, auto lanes) HWY_ATTR {
    const int channel = channels.begin + offset;
    Vector sums[kDepth * kPixels];
    const Vector bias = LoadBias(sink, channel, lanes);
    INFER_UNROLL
    for (int i = 0; i < kDepth * kPixels; ++i) sums[i] = i < kPixels ? bias : hn::Zero(kTag);

    std::ptrdiff_t weight_row = std::ptrdiff_t{taps.begin} * kDepth;
    for (const float* line : lines) {
      const float* w =
          weights.at(channel) + std::exchange(weight_row, weight_row + in_line) * kLanes;
      std::ptrdiff_t at = first + channel;
      for (int tap = taps.begin; tap < taps.end; ++tap, at += to_tap) {
        Vector in[kPixels];
        INFER_UNROLL
        for (int p = 0; p < kPixels; ++p) {
          in[p] = lanes.Load(line + at + p * to_pixel);
          if (kDepth > 1) in[p] = InRegister(in[p]);
        }
        INFER_UNROLL
        for (int j = 0; j < kDepth; ++j, w += kLanes) {
          const Vector factors = InRegister(WholeVector::Load(w));
          INFER_UNROLL
          for (int p = 0; p < kPixels; ++p)
            sums[j * kPixels + p] = hn::MulAdd(in[p], factors, sums[j * kPixels + p]);
        }
      }
    }
    INFER_UNROLL
    for (int p = 0; p < kPixels; ++p) sums[p] = AddAcrossGroup<kDepth>(sums + p, kPixels);
    Emit<kPixels>(sums, sink, x, channel, lanes);
  });
}

template <int kDepth>
void GroupsRuns(const WindowRow& row, Source weights) {
  if constexpr (kDepth <= kLanes) {
    constexpr int kPixels = std::min((kRegisters - 1) / (kDepth + 1), 6);
    constexpr int kChannels = 256 / kDepth;  // So many have weights that stay in L1 along a row.
    for (int first = 0; first < row.channels; first += kChannels) {
      const plan::Interval channels{first, std::min(first + kChannels, row.channels)};
      for (int x = 0; x < row.width;) {
        const plan::Interval taps = row.x.VisibleTaps(x, row.in_width);
        const plan::Interval last = row.x.VisibleTaps(x + kPixels - 1, row.in_width);
        if (x + kPixels <= row.width && last.begin == taps.begin && last.end == taps.end) {
          GroupsRun<kDepth, kPixels>(row, weights, std::exchange(x, x + kPixels), taps, channels);
        } else {
          GroupsRun<kDepth, 1>(row, weights, x++, taps, channels);
        }
      }
    }
  }
}

/// kPixels adjacent results of one channel each, which share their loads. Only the first and the
/// last input column may lie in the padding.
template <int kKernel, int kStride, int kPixels>
HWY_NOINLINE void DepthwiseRun(const WindowRow& row, Source weights, int x) {
  constexpr int kColumns = (kPixels - 1) * kStride + kKernel;
  const int start = x * kStride - row.x.pad;
  const bool skip_first = start < 0;
  const bool skip_last = start + kColumns > row.in_width;
  const std::ptrdiff_t stride = row.stride;
  const std::span<const float* const> lines = row.lines;
  const Sink sink = row.sink;  // Copied so that the compiler need not assume aliasing.

  ForEachVector(row.channels, [&](int channel, auto lanes) HWY_ATTR {
    Vector sums[kPixels];
    const Vector bias = LoadBias(sink, channel, lanes);
    INFER_UNROLL
    for (int p = 0; p < kPixels; ++p) sums[p] = bias;

    const float* taps = weights.at(channel);
    for (const float* line : lines) {
      Vector w[kKernel];
      INFER_UNROLL
      for (int tap = 0; tap < kKernel; ++tap, taps += kLanes) w[tap] = WholeVector::Load(taps);
      const float* at = line + start * stride + channel;
      INFER_UNROLL
      for (int column = 0; column < kColumns; ++column, at = Opaque(at + stride)) {
        if ((column == 0 && skip_first) || (column == kColumns - 1 && skip_last)) continue;
        const Vector in = InRegister(lanes.Load(at));
        INFER_UNROLL
        for (int p = 0; p < kPixels; ++p) {
          const int tap = column - p * kStride;
          if (tap >= 0 && tap < kKernel) sums[p] = hn::MulAdd(in, w[tap], sums[p]);
        }
      }
    }
    Emit<kPixels>(sums, sink, x, channel, lanes);
  });
}

template <int kKernel, int kStride>
void DepthwiseRuns(const WindowRow& row, Source weights) {
  const auto fits = [&](int x, int pixels) {
    const std::ptrdiff_t start = std::ptrdiff_t{x} * kStride - row.x.pad;
    return x + pixels <= row.width && start >= -1 &&
           start + std::ptrdiff_t{pixels - 1} * kStride + kKernel <= row.in_width + 1;
  };
  // Maps are mostly a multiple of 7 wide.
  for (int x = 0; x < row.width;) {
    if (fits(x, 7)) {
      DepthwiseRun<kKernel, kStride, 7>(row, weights, std::exchange(x, x + 7));
    } else if (fits(x, 3)) {
      DepthwiseRun<kKernel, kStride, 3>(row, weights, std::exchange(x, x + 3));
    } else if (fits(x, 1)) {
      DepthwiseRun<kKernel, kStride, 1>(row, weights, x++);
    } else {
      GroupsRun<1, 1>(row, weights, x, row.x.VisibleTaps(x, row.in_width), {0, row.channels});
      ++x;
    }
  }
}

inline void Depthwise(const WindowRow& row, Source weights, int depth) {
  if (depth == 2) return GroupsRuns<2>(row, weights);
  if (depth == 4) return GroupsRuns<4>(row, weights);
  if (depth == 8) return GroupsRuns<8>(row, weights);
  const auto is = [&](int kernel, int stride) {
    return row.x.kernel == kernel && row.x.stride == stride && row.x.dilation == 1;
  };
  if (is(3, 1)) return DepthwiseRuns<3, 1>(row, weights);
  if (is(3, 2)) return DepthwiseRuns<3, 2>(row, weights);
  if (is(5, 1)) return DepthwiseRuns<5, 1>(row, weights);
  if (is(5, 2)) return DepthwiseRuns<5, 2>(row, weights);
  GroupsRuns<1>(row, weights);
}

}  // namespace infer::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
