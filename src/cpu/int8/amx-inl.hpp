// The matrix product of bytes on Intel's AMX, one instruction of which does the dot products of 16
// pixels, 16 words and 16 columns. It takes the same rows and weights as the vectors do, and gives
// the same sums.

#if HWY_TARGET == HWY_AVX3
HWY_BEFORE_NAMESPACE();
namespace infer::cpu::HWY_NAMESPACE {

/// Tiles 0 to 3 are sums of 2 x 16 pixels by 2 x 16 columns, 4 and 5 are inputs, and 6 and 7 are
/// weights.
template <bool kTall, bool kWide>
HWY_INLINE void MultiplyAmxTiles(Source rows, int depth, BytePanel panel, const char*& next,
                                 int lines) {
  const std::ptrdiff_t row_bytes = sizeof(float) * rows.stride;
  const std::ptrdiff_t weight_bytes = sizeof(std::int32_t) * panel.width;
  ZeroTiles<0, 1, 2, 3>();
  for (int k = 0; k < depth; k += kAmxRows, panel.weights += kAmxRows * panel.width) {
    LoadTile<4>(rows.at(0, k), row_bytes);
    LoadTile<6>(panel.weights, weight_bytes);
    AddByteProducts<0, 4, 6>();
    if constexpr (kWide) {
      LoadTile<7>(panel.weights + kLanes, weight_bytes);
      AddByteProducts<1, 4, 7>();
    }
    if constexpr (kTall) {
      LoadTile<5>(rows.at(kAmxRows, k), row_bytes);
      AddByteProducts<2, 5, 6>();
      if constexpr (kWide) AddByteProducts<3, 5, 7>();
    }
    for (int line = 0; line < lines; ++line, next += 64) __builtin_prefetch(next, 0, 2);
  }
}

inline void MultiplyBytesOnAmx(const Int8Product& job) {
  constexpr std::ptrdiff_t kSumBytes = sizeof(std::int32_t) * kPanel;
  HWY_ALIGN std::int32_t buffers[2][kTilePixels * kPanel];
  const Source rows = GatherRows(job);
  const int pixels = job.in.pixels;
  const int tiles = (pixels + kTilePixels - 1) / kTilePixels;
  const int lines = job.rows > kAmxRows ? (2 * kAmxRows + tiles - 1) / tiles : 0;
  const AmxScope scope;

  // The vector units requantise one tile of sums while AMX multiplies the next.
  Sums waiting{buffers[0], kPanel, 0, 0, 0};
  int turn = 0;
  for (int column = 0; column < job.to.channels; column += kPanel) {
    const BytePanel panel = BytePanel::Of(job, column);
    const auto* next = reinterpret_cast<const char*>(panel.weights + panel.width * job.rows);
    for (int first = 0; first < pixels; first += kTilePixels) {
      std::int32_t* sums = buffers[turn ^= 1];
      const int count = std::min(kTilePixels, pixels - first);
      const bool tall = count > kAmxRows;
      for (std::ptrdiff_t c = 0; c < panel.width; c += kPanel / 2) {
        const BytePanel part{panel.weights + c, panel.width};
        const bool wide = panel.width - c > kLanes;
        WithConstant<3, 0>((tall ? 2 : 0) + (wide ? 1 : 0), [&](auto form) HWY_ATTR {
          MultiplyAmxTiles<form.value / 2 == 1, form.value % 2 == 1>(rows.From(first), job.rows,
                                                                     part, next, lines);
        });
        Sums now = waiting;
        if (c + kPanel / 2 < panel.width) now.pixels /= 2;
        if (now.pixels > 0) Requantize(now, job.to);
        waiting.data += now.pixels * waiting.stride;
        waiting.first_pixel += now.pixels;
        waiting.pixels -= now.pixels;

        std::int32_t* lower = sums + std::ptrdiff_t{kAmxRows} * kPanel;
        StoreTile<0>(sums + c, kSumBytes);
        if (wide) StoreTile<1>(sums + c + kLanes, kSumBytes);
        if (tall) StoreTile<2>(lower + c, kSumBytes);
        if (tall && wide) StoreTile<3>(lower + c + kLanes, kSumBytes);
      }
      waiting = {sums, kPanel, first, column, count};
    }
  }
  Requantize(waiting, job.to);
}

}  // namespace infer::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
