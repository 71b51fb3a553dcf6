// The matrix product of bytes. Unlike that of floats it first copies each pixel's inputs into one
// row: they are a quarter of the size, and a dot product wants runs that are not too short.

HWY_BEFORE_NAMESPACE();
namespace infer::cpu::HWY_NAMESPACE {

/// What lies in the scratch memory after the rows, or after their ends, meets weights of zero or
/// gives sums that nobody reads.
inline Source GatherRows(const Int8Product& job) {
  const Inputs in = job.in;  // Copied so that the compiler need not assume aliasing.
  const std::ptrdiff_t stride = Int8Kernels::PixelStride(job.rows);
  float* row = job.scratch;
  for (int p = 0; p < in.pixels; ++p, row += stride) {
    for (std::ptrdiff_t tap = 0; tap < in.taps; ++tap) {
      const float* from = in.table[tap * in.pixels + p] + in.shift;
      float* to = row + tap * in.depth;
      ForEachVector(in.depth, [&](int k, auto lanes) HWY_ATTR INFER_INLINE_LAMBDA {
        WholeVector::Store(lanes.Load(from + k), to + k);
      });
    }
  }
  return {job.scratch, stride};
}

/// One panel of a product.
struct BytePanel {
  const std::int32_t* weights;
  std::ptrdiff_t width;  // In words, from row to row.

  static BytePanel Of(const Int8Product& job, int column) {
    const int columns = std::min(kPanel, job.to.channels - column);
    return {job.weights + std::ptrdiff_t{column} * job.rows,
            (columns + kLanes - 1) / kLanes * std::ptrdiff_t{kLanes}};
  }
};

/// Sums kPixels by kVectors, while it prefetches from `next` on, `step` bytes for each row.
template <class Dot, int kPixels, int kVectors>
HWY_NOINLINE void DotTile(Source rows, int depth, BytePanel panel, const char* next,
                          std::ptrdiff_t step, std::int32_t* out) {
  Words sums[kPixels * kVectors];
  INFER_UNROLL
  for (int i = 0; i < kPixels * kVectors; ++i) sums[i] = hn::Zero(kWordTag);
  for (int k = 0; k < depth; ++k, panel.weights += panel.width, next += step) {
    __builtin_prefetch(next, 0, 2);
    Words w[kVectors];
    INFER_UNROLL
    for (std::ptrdiff_t v = 0; v < kVectors; ++v)
      w[v] = hn::Load(kWordTag, panel.weights + v * kLanes);
    INFER_UNROLL
    for (int p = 0; p < kPixels; ++p) {
      std::int32_t word = 0;
      std::memcpy(&word, rows.at(p, k), sizeof word);
      const Words x = hn::Set(kWordTag, word);
      INFER_UNROLL
      for (int v = 0; v < kVectors; ++v)
        sums[p * kVectors + v] = Dot::Add(sums[p * kVectors + v], x, w[v]);
    }
  }
  INFER_UNROLL
  for (std::ptrdiff_t i = 0; i < std::ptrdiff_t{kPixels} * kVectors; ++i)
    hn::Store(sums[i], kWordTag, out + i / kVectors * kPanel + i % kVectors * kLanes);
}

template <class Dot>
void MultiplyBytes(const Int8Product& job) {
  // An emulated dot product takes two registers more.
  constexpr int kVectors = kRegisters == 32 ? 4 : 2;
  constexpr int kPixels = kRegisters == 32 || !std::is_same_v<Dot, EmulatedDot> ? 6 : 5;
  constexpr int kRun = kTilePixels / kPixels * kPixels;
  HWY_ALIGN std::int32_t sums[kRun * kPanel];
  const Source rows = GatherRows(job);
  const int pixels = job.in.pixels;
  const int tiles = (pixels + kPixels - 1) / kPixels * (Int8Kernels::kPanelVectors / kVectors);
  const std::ptrdiff_t step = std::min<int>(sizeof(std::int32_t) * kPanel / tiles + 1, 64);
  for (int column = 0; column < job.to.channels; column += kPanel) {
    const BytePanel panel = BytePanel::Of(job, column);
    const auto* next = reinterpret_cast<const char*>(panel.weights + panel.width * job.rows);
    for (int first = 0; first < pixels; first += kRun) {
      const int count = std::min(kRun, pixels - first);
      for (std::ptrdiff_t c = 0; c < panel.width; c += std::ptrdiff_t{kVectors} * kLanes) {
        const BytePanel part{panel.weights + c, panel.width};
        WithConstant<kVectors>(
            std::min<int>(kVectors, (panel.width - c) / kLanes), [&](auto vectors) HWY_ATTR {
              for (std::ptrdiff_t p = 0; p < count; p += kPixels, next += step * job.rows) {
                const auto tile = count - p == 1 ? DotTile<Dot, 1, vectors.value>
                                                 : DotTile<Dot, kPixels, vectors.value>;
                tile(rows.From(first + p), job.rows, part, next, step, sums + p * kPanel + c);
              }
            });
      }
      Requantize({sums, kPanel, first, column, count}, job.to);
    }
  }
}

}  // namespace infer::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
