// The matrix product under direct, 1x1 and Winograd convolution and InnerProduct.

HWY_BEFORE_NAMESPACE();
namespace infer::cpu::HWY_NAMESPACE {

// A tile is kPixels x kVectors accumulators, with registers left for one row of weights and one
// input: 6x4, 8x3 and 12x2 of 32 registers, or 6x2 and 4x3 of 16. Each pixel takes a general
// register too, which sets the limit for narrow tiles.
inline constexpr int kPanelVectors = kRegisters == 32 ? 4 : 2;
inline constexpr int kMaxPanelVectors = kRegisters == 32 ? 4 : 3;

constexpr int TilePixels(int vectors) { return std::min(kRegisters * 3 / 4 / vectors, 8); }

/// Whether a tile can follow RowLists, which are made for the tiles of the best panel. A narrower
/// panel can take as few pixels, if that leaves it enough sums.
constexpr bool TakesRowLists(int pixels, int vectors) {
  return pixels <= TilePixels(kPanelVectors) && vectors <= kPanelVectors &&
         4 * vectors >= 3 * kPanelVectors;
}

/// How pixels are cut into tiles. A tile of few pixels has too few sums to hide their latency, so
/// instead of one small tile, several give up one pixel each. The larger ones come first.
struct TileCut {
  int tiles;
  int small;      // The pixels in a small tile.
  int in_larger;  // The pixels in all larger tiles.

  TileCut(int pixels, int most)
      : tiles((pixels + most - 1) / most),
        small(pixels / tiles),
        in_larger(pixels % tiles * (small + 1)) {}
};

/// What one tile leaves for the next.
struct Progress {
  const char* next;     // Walks through the next panel, to prefetch it...
  std::ptrdiff_t step;  // ...at a pace that ends with the work on this one.
  const std::uint16_t* listed;
};

/// In bytes. A smaller panel is done before the next one could arrive from memory.
inline constexpr std::ptrdiff_t kLeastPrefetchDistance = 4096;

inline constexpr int kDepthUnroll = kLanes > 1 ? 4 : 1;

/// Calls `body(vector, column, lanes)` for each of the kVectors that hold a job's columns.
template <int kVectors, class Body>
HWY_INLINE void ForEachColumnVector(const Product& job, const Body& body) {
  constexpr int kLast = kVectors - 1;
  INFER_UNROLL
  for (int v = 0; v < kLast; ++v) body(v, v * kLanes, WholeVector{});
  if (job.columns == kVectors * kLanes) {
    body(kLast, kLast * kLanes, WholeVector{});
  } else {
    body(kLast, kLast * kLanes, PartialVector{job.columns - kLast * kLanes});
  }
}

/// Sums are [kVectors][kPixels].
template <int kPixels, int kVectors>
HWY_INLINE void StartSums(Vector* sums, const Product& job) {
  if (job.scale != nullptr || job.sink.bias == nullptr) {
    INFER_UNROLL
    for (int i = 0; i < kVectors * kPixels; ++i) sums[i] = hn::Zero(kTag);
    return;
  }
  ForEachColumnVector<kVectors>(job,
                                [&](int v, int column, auto lanes) HWY_ATTR INFER_INLINE_LAMBDA {
                                  const Vector bias = lanes.Load(job.sink.bias + column);
                                  INFER_UNROLL
                                  for (int p = 0; p < kPixels; ++p) sums[v * kPixels + p] = bias;
                                });
}

/// `earlier` are [kPixels][kVectors].
template <int kPixels, int kVectors>
HWY_INLINE void ResumeSums(Vector* sums, const float* earlier) {
  INFER_UNROLL
  for (int p = 0; p < kPixels; ++p) {
    INFER_UNROLL
    for (int v = 0; v < kVectors; ++v, earlier += kLanes)
      sums[v * kPixels + p] = hn::Load(kTag, earlier);
  }
}

template <int kPixels, int kVectors>
HWY_INLINE void FinishSums(Vector* sums, const Product& job, int pixel) {
  if (job.scale != nullptr) {
    ForEachColumnVector<kVectors>(
        job, [&](int v, int column, auto lanes) HWY_ATTR INFER_INLINE_LAMBDA {
          const Vector scale = lanes.Load(job.scale + column);
          const Vector bias = LoadBias(job.sink, column, lanes);
          INFER_UNROLL
          for (int p = 0; p < kPixels; ++p)
            sums[v * kPixels + p] = hn::MulAdd(sums[v * kPixels + p], scale, bias);
        });
  }
  if (job.columns == kVectors * kLanes) {
    Emit<kPixels, kVectors>(sums, job.sink, pixel, 0, WholeVector{});
  } else {
    Emit<kPixels, kVectors>(sums, job.sink, pixel, 0,
                            PartialVector{job.columns - (kVectors - 1) * kLanes});
  }
}

/// Keeps the sum in its register. Given the choice, GCC moves the sums of a full tile from register
/// to register, and ends up with one on the stack, which every step then waits for.
HWY_INLINE void AddProduct(Vector& sum, Vector x, Vector w) {
#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2
  asm("vfmadd231ps %2, %1, %0" : "+v"(sum.raw) : "v"(x.raw), "v"(w.raw));
#else
  sum = hn::MulAdd(x, w, sum);
#endif
}

template <int kPixels, int kVectors>
HWY_INLINE void AddRow(Vector* sums, const float* const* inputs, std::ptrdiff_t k,
                       const float* weights) {
  Vector w[kVectors];
  INFER_UNROLL
  for (int v = 0; v < kVectors; ++v) w[v] = hn::Load(kTag, weights + std::ptrdiff_t{v} * kLanes);
  INFER_UNROLL
  for (int p = 0; p < kPixels; ++p) {
    const Vector x = Splat(inputs[p][k]);
    INFER_UNROLL
    for (int v = 0; v < kVectors; ++v) AddProduct(sums[v * kPixels + p], x, w[v]);
  }
}

/// Adds the rows that `row(i)` gives for each i in [0, count).
template <int kPixels, int kVectors, class Row>
HWY_INLINE void AddRows(Vector* sums, const float* const* inputs, const float* weights,
                        std::ptrdiff_t count, const Row& row, Progress& progress) {
  constexpr std::ptrdiff_t kRow = std::ptrdiff_t{kVectors} * kLanes;
  std::ptrdiff_t i = 0;
  // With the remainder first and not unrolled, GCC keeps the main loop's sums in registers.
#pragma GCC unroll 1
  for (; i < (count & (kDepthUnroll - 1)); ++i)
    AddRow<kPixels, kVectors>(sums, inputs, row(i), weights + row(i) * kRow);
  for (; i < count; i += kDepthUnroll, progress.next += progress.step) {
    INFER_UNROLL
    for (int byte = 0; byte < kRow * 4; byte += 64) __builtin_prefetch(progress.next + byte, 0, 2);
    INFER_UNROLL
    for (int j = 0; j < kDepthUnroll; ++j)
      AddRow<kPixels, kVectors>(sums, inputs, row(i + j), weights + row(i + j) * kRow);
  }
}

/// Whole tiles for the pixels [pixel, end).
template <int kPixels, int kVectors>
HWY_NOINLINE void MultiplyTiles(const Product& job, int pixel, int end, Progress& shared_progress) {
  constexpr std::ptrdiff_t kRow = std::ptrdiff_t{kVectors} * kLanes;
  Progress progress = shared_progress;
  for (; pixel < end; pixel += kPixels) {
    PrefetchSink<kPixels, kVectors>(job.sink, pixel);
    Vector sums[kVectors * kPixels];
    if (job.start != nullptr) {
      ResumeSums<kPixels, kVectors>(sums, job.start + pixel * kRow);
    } else {
      StartSums<kPixels, kVectors>(sums, job);
    }
    const float* weights = job.weights;
    const float* const* table = job.in.table + pixel;
    for (int tap = 0; tap < job.in.taps; ++tap, table += job.in.pixels) {
      const float* inputs[kPixels];
      INFER_UNROLL
      for (int p = 0; p < kPixels; ++p) inputs[p] = Opaque(table[p] + job.in.shift);
      if (TakesRowLists(kPixels, kVectors) && progress.listed != nullptr) {
        const std::ptrdiff_t count = *progress.listed++;
        const auto listed = [&](std::ptrdiff_t i) -> std::ptrdiff_t { return progress.listed[i]; };
        AddRows<kPixels, kVectors>(sums, inputs, weights, count, listed, progress);
        progress.listed += count;
      } else {
        AddRows<kPixels, kVectors>(sums, inputs, weights, job.in.depth, std::identity(), progress);
      }
      weights += job.in.depth * kRow;
    }
    FinishSums<kPixels, kVectors>(sums, job, pixel);
  }
  shared_progress = progress;
}

template <int kVectors>
void CutIntoTiles(const Product& job) {
  constexpr int kPixels = TilePixels(kVectors);
  constexpr std::ptrdiff_t kRowBytes = sizeof(float) * kVectors * kLanes;
  constexpr int kListedPixels = TilePixels(kPanelVectors);
  const RowLists rows = TakesRowLists(kListedPixels, kVectors) ? job.rows : RowLists{};
  const TileCut cut(job.in.pixels, rows.entries != nullptr ? kListedPixels : kPixels);
  const float passes = std::max<float>(cut.tiles * rows.share, kDepthUnroll);
  const std::ptrdiff_t bytes = kRowBytes * job.in.taps * job.in.depth;
  Progress progress{
      .next = reinterpret_cast<const char*>(job.weights) + std::max(bytes, kLeastPrefetchDistance),
      .step = static_cast<std::ptrdiff_t>(kRowBytes * kDepthUnroll / passes),
      .listed = rows.entries};
  if (bytes < kLeastPrefetchDistance) {
    // Each tile prefetches a quarter of a panel, so fewer than four leave the rest to this loop.
    for (std::ptrdiff_t byte = bytes * cut.tiles / kDepthUnroll; byte < bytes; byte += 64)
      __builtin_prefetch(progress.next + byte, 0, 2);
  }

  const auto multiply = [&](int size, int first, int end) HWY_ATTR {
    if (first == end) return;
    WithConstant<kPixels>(size, [&](auto count) HWY_ATTR {
      MultiplyTiles<count.value, kVectors>(job, first, end, progress);
    });
  };
  multiply(cut.small + 1, 0, cut.in_larger);
  multiply(cut.small, cut.in_larger, job.in.pixels);
}

inline void MultiplyPanel(const Product& job) {
  WithConstant<kMaxPanelVectors>((job.columns + kLanes - 1) / kLanes,
                                 [&](auto vectors) HWY_ATTR { CutIntoTiles<vectors.value>(job); });
}

}  // namespace infer::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
