// Max and average pooling.

HWY_BEFORE_NAMESPACE();
namespace infer::cpu::HWY_NAMESPACE {

/// Folds kVectors adjacent vectors of channels over `columns`, from `in` floats into each line.
template <int kVectors, class Lanes, class Fold>
HWY_INLINE void PoolVectors(const WindowRow& row, std::ptrdiff_t in, int columns, Lanes lanes,
                            const Fold& fold, float* out) {
  Vector results[kVectors];
  INFER_UNROLL
  for (int v = 0; v < kVectors; ++v) results[v] = Splat(Fold::kStart);
  for (const float* line : row.lines) {
    const float* pixel = line + in;
    for (int x = 0; x < columns; ++x, pixel += row.stride) {
      INFER_UNROLL
      for (std::ptrdiff_t v = 0; v < kVectors; ++v) {
        results[v] = Fold::Step(lanes.Load(pixel + v * kLanes), results[v]);
      }
    }
  }
  INFER_UNROLL
  for (std::ptrdiff_t v = 0; v < kVectors; ++v)
    lanes.Store(fold.Finish(results[v]), out + v * kLanes);
}

struct MaxFold {
  static constexpr float kStart = std::numeric_limits<float>::lowest();

  /// In this order of operands NaN is passed over, as in Caffe.
  static HWY_INLINE Vector Step(Vector x, Vector so_far) { return hn::Max(x, so_far); }
  static HWY_INLINE Vector Finish(Vector result) { return result; }
};

struct ByteMaxFold {
  static constexpr float kStart = 0;

  static HWY_INLINE Vector Step(Vector x, Vector so_far) {
#if HWY_TARGET == HWY_SCALAR
    using Bytes = std::array<std::uint8_t, 4>;
    auto bytes = std::bit_cast<Bytes>(x.raw);
    for (int i = 0; i < 4; ++i) bytes[i] = std::max(bytes[i], std::bit_cast<Bytes>(so_far.raw)[i]);
    return Splat(std::bit_cast<float>(bytes));
#else
    const hn::Repartition<std::uint8_t, Tag> bytes;
    return hn::BitCast(kTag, hn::Max(hn::BitCast(bytes, x), hn::BitCast(bytes, so_far)));
#endif
  }
  static HWY_INLINE Vector Finish(Vector result) { return result; }
};

struct AverageFold {
  static constexpr float kStart = 0;
  float share;

  static HWY_INLINE Vector Step(Vector x, Vector so_far) { return hn::Add(x, so_far); }
  HWY_INLINE Vector Finish(Vector result) const { return hn::Mul(result, Splat(share)); }
};

/// For a window of more cells than a plain sum can take.
struct LongAverageFold {
  float share;
};

template <int kVectors, class Lanes>
HWY_INLINE void PoolVectors(const WindowRow& row, std::ptrdiff_t in, int columns, Lanes lanes,
                            const LongAverageFold& fold, float* out) {
  LongSum sums[kVectors];
  for (const float* line : row.lines) {
    const float* pixel = line + in;
    for (int left = columns; left > 0; left -= LongSum::kRun) {
      Vector runs[kVectors];
      INFER_UNROLL
      for (int v = 0; v < kVectors; ++v) runs[v] = hn::Zero(kTag);
      for (int x = std::min(left, LongSum::kRun); x > 0; --x, pixel += row.stride) {
        INFER_UNROLL
        for (std::ptrdiff_t v = 0; v < kVectors; ++v)
          runs[v] = hn::Add(runs[v], lanes.Load(pixel + v * kLanes));
      }
      INFER_UNROLL
      for (int v = 0; v < kVectors; ++v) sums[v].Add(runs[v]);
    }
  }
  INFER_UNROLL
  for (std::ptrdiff_t v = 0; v < kVectors; ++v)
    lanes.Store(hn::Mul(sums[v].total, Splat(fold.share)), out + v * kLanes);
}

/// `fold_for(columns)` makes the fold of a window that is that wide with its padding.
template <class FoldFor>
HWY_INLINE void PoolRow(const WindowRow& row, const FoldFor& fold_for) {
  constexpr int kGroup = 4;  // Vectors at a time: enough to hide the latency and the loops.
  for (int x = 0; x < row.width; ++x) {
    const plan::Cover cover(row.x, x, row.in_width);
    const int columns = cover.size();
    float* out = row.sink.at(x);
    if (columns <= 0 || row.lines.empty()) {
      std::fill_n(out, row.channels, 0.0F);
      continue;
    }
    const auto fold = fold_for(cover.padded);
    const std::ptrdiff_t in = cover.begin * row.stride;
    int done = 0;
    for (; done <= row.channels - kGroup * kLanes; done += kGroup * kLanes) {
      PoolVectors<kGroup>(row, in + done, columns, WholeVector{}, fold, out + done);
    }
    ForEachVector(row.channels - done, [&](int channel, auto lanes) HWY_ATTR {
      PoolVectors<1>(row, in + done + channel, columns, lanes, fold, out + done + channel);
    });
  }
}

inline void MaxPool(const WindowRow& row) {
  PoolRow(row, [](std::ptrdiff_t /*columns*/) { return MaxFold{}; });
}

inline void MaxPoolBytes(const WindowRow& row) {
  PoolRow(row, [](std::ptrdiff_t /*columns*/) { return ByteMaxFold{}; });
}

inline void AveragePool(const WindowRow& row, int padded_rows) {
  const auto share = [=](std::ptrdiff_t columns) {
    return 1 / static_cast<float>(columns * padded_rows);
  };
  if (std::ssize(row.lines) * row.x.kernel > LongSum::kRun) {
    PoolRow(row, [&](std::ptrdiff_t columns) { return LongAverageFold{share(columns)}; });
  } else {
    PoolRow(row, [&](std::ptrdiff_t columns) { return AverageFold{share(columns)}; });
  }
}

}  // namespace infer::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
