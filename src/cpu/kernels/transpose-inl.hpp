// Between channels-first and channels-last, and ShuffleChannel, which transposes within a pixel.

HWY_BEFORE_NAMESPACE();
namespace infer::cpu::HWY_NAMESPACE {

/// Deals `count` values from each of kWays runs, `stride` apart, into one run.
template <int kWays>
HWY_INLINE void Interleave(const float* from, std::ptrdiff_t stride, int count, float* to) {
  // The last vector overlaps the one before it.
  for (std::ptrdiff_t next = 0; next < count; next += kLanes) {
    const std::ptrdiff_t i = std::min<std::ptrdiff_t>(next, count - kLanes);
    const auto run = [&](int way) HWY_ATTR { return WholeVector::Load(from + way * stride + i); };
    if constexpr (kWays == 2) hn::StoreInterleaved2(run(0), run(1), kTag, to + 2 * i);
    if constexpr (kWays == 3) hn::StoreInterleaved3(run(0), run(1), run(2), kTag, to + 3 * i);
  }
}

/// The reverse: one run of `count` times kWays values, dealt out into runs that lie `stride` apart.
template <int kWays>
HWY_INLINE void Deinterleave(const float* from, int count, float* to, std::ptrdiff_t stride) {
  for (std::ptrdiff_t next = 0; next < count; next += kLanes) {
    const std::ptrdiff_t i = std::min<std::ptrdiff_t>(next, count - kLanes);
    Vector runs[kWays];
    if constexpr (kWays == 2) hn::LoadInterleaved2(kTag, from + 2 * i, runs[0], runs[1]);
    if constexpr (kWays == 3) hn::LoadInterleaved3(kTag, from + 3 * i, runs[0], runs[1], runs[2]);
    INFER_UNROLL
    for (int way = 0; way < kWays; ++way) WholeVector::Store(runs[way], to + way * stride + i);
  }
}

#if HWY_TARGET == HWY_SCALAR
inline constexpr int kSquare = 1;

HWY_INLINE void TransposeSquare(const float* from, std::ptrdiff_t /*from_stride*/, float* to,
                                std::ptrdiff_t /*to_stride*/) {
  *to = *from;
}
#else
inline constexpr int kSquare = 4;

HWY_INLINE void TransposeSquare(const float* from, std::ptrdiff_t from_stride, float* to,
                                std::ptrdiff_t to_stride) {
  const hn::Full128<float> tag;
  const auto a = hn::LoadU(tag, from), b = hn::LoadU(tag, from + from_stride);
  const auto c = hn::LoadU(tag, from + 2 * from_stride), d = hn::LoadU(tag, from + 3 * from_stride);
  const auto ac0 = hn::InterleaveLower(tag, a, c), ac1 = hn::InterleaveUpper(tag, a, c);
  const auto bd0 = hn::InterleaveLower(tag, b, d), bd1 = hn::InterleaveUpper(tag, b, d);
  hn::StoreU(hn::InterleaveLower(tag, ac0, bd0), tag, to);
  hn::StoreU(hn::InterleaveUpper(tag, ac0, bd0), tag, to + to_stride);
  hn::StoreU(hn::InterleaveLower(tag, ac1, bd1), tag, to + 2 * to_stride);
  hn::StoreU(hn::InterleaveUpper(tag, ac1, bd1), tag, to + 3 * to_stride);
}
#endif

HWY_INLINE void TransposeMatrix(Source in, int rows, int columns, float* to,
                                std::ptrdiff_t to_stride) {
  if ((rows == 1 && to_stride == 1) || (columns == 1 && in.stride == 1)) {
    std::copy_n(in.data, std::ptrdiff_t{rows} * columns, to);
    return;
  }
  if (kLanes > 1 && columns == in.stride && rows >= kLanes) {
    if (columns == 2) return Deinterleave<2>(in.data, rows, to, to_stride);
    if (columns == 3) return Deinterleave<3>(in.data, rows, to, to_stride);
  }
  if (rows == to_stride && columns >= kLanes) {
    if (rows == 2) return Interleave<2>(in.data, in.stride, columns, to);
    if (rows == 3) return Interleave<3>(in.data, in.stride, columns, to);
  }
  if (rows < kSquare || columns < kSquare) {
    const bool wide = rows < columns;
    const std::ptrdiff_t from_step = wide ? 1 : in.stride, to_step = wide ? to_stride : 1;
    for (std::ptrdiff_t line = 0; line < std::min(rows, columns); ++line) {
      const float* from = wide ? in.at(line) : in.data + line;
      float* into = wide ? to + line : to + line * to_stride;
      for (int i = 0; i < std::max(rows, columns); ++i) into[i * to_step] = from[i * from_step];
    }
    return;
  }
  // A cache line of each result at a time. The last squares overlap those before them.
  constexpr int kBand = 16;
  for (int band = 0; band < rows; band += kBand) {
    for (int next_column = 0; next_column < columns; next_column += kSquare) {
      const int column = std::min(next_column, columns - kSquare);
      for (int next_row = band; next_row < std::min(band + kBand, rows); next_row += kSquare) {
        const int row = std::min(next_row, rows - kSquare);
        TransposeSquare(in.at(row, column), in.stride, to + column * to_stride + row, to_stride);
      }
    }
  }
}

inline void Transpose(Source in, int pixels, int channels, const Sink& sink) {
  TransposeMatrix(in, pixels, channels, sink.data, sink.stride);
}

inline void Shuffle(Source in, int pixels, int groups, int group_size, const Sink& sink) {
  for (int pixel = 0; pixel < pixels; ++pixel) {
    TransposeMatrix({in.at(pixel), group_size}, groups, group_size, sink.at(pixel), groups);
  }
}

}  // namespace infer::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
