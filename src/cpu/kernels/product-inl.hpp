// The matrix product under direct, 1x1 and Winograd convolution and InnerProduct.

HWY_BEFORE_NAMESPACE();
namespace infer::cpu::HWY_NAMESPACE {

// A tile is kPixels x kVectors accumulators, with registers left for one row of weights and one
// input: 6x4, 8x3 and 12x2 of 32 registers, or 6x2 and 4x3 of 16. Each pixel takes a general
// register too, which sets the limit for narrow tiles.
inline constexpr int kPanelVectors = kRegisters == 32 ? 4 : 2;
inline constexpr int kMaxPanelVectors = kRegisters == 32 ? 4 : 3;

constexpr int TilePixels(int vectors) { return std::min(kRegisters * 3 / 4 / vectors, 8); }

/// Walks through the next panel, at a pace that ends with the work on this one.
struct Prefetcher {
  const char* next;
  std::ptrdiff_t step;
};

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

/// Whole tiles for the pixels [pixel, end).
template <int kPixels, int kVectors>
HWY_NOINLINE void MultiplyTiles(const Product& job, int pixel, int end, Prefetcher& prefetcher) {
  constexpr std::ptrdiff_t kRow = std::ptrdiff_t{kVectors} * kLanes;
  const char* next = prefetcher.next;
  const std::ptrdiff_t step = prefetcher.step;
  for (; pixel < end; pixel += kPixels) {
    Vector sums[kVectors * kPixels];
    StartSums<kPixels, kVectors>(sums, job);
    const float* weights = job.weights;
    const float* const* table = job.in.table + pixel;
    for (int tap = 0; tap < job.in.taps; ++tap, table += job.in.pixels) {
      const float* inputs[kPixels];
      INFER_UNROLL
      for (int p = 0; p < kPixels; ++p) inputs[p] = table[p];
      std::ptrdiff_t k = job.in.shift;
      const std::ptrdiff_t stop = k + job.in.depth;
      for (; k <= stop - kDepthUnroll; k += kDepthUnroll, next += step) {
        INFER_UNROLL
        for (int byte = 0; byte < kRow * 4; byte += 64) __builtin_prefetch(next + byte, 0, 2);
        INFER_UNROLL
        for (int i = 0; i < kDepthUnroll; ++i, weights += kRow)
          AddRow<kPixels, kVectors>(sums, inputs, k + i, weights);
      }
      for (; k < stop; ++k, weights += kRow) AddRow<kPixels, kVectors>(sums, inputs, k, weights);
    }
    FinishSums<kPixels, kVectors>(sums, job, pixel);
  }
  prefetcher.next = next;
}

template <int kVectors>
void CutIntoTiles(const Product& job) {
  constexpr int kPixels = TilePixels(kVectors);
  constexpr std::ptrdiff_t kRowBytes = sizeof(float) * kVectors * kLanes;
  const int pixels = job.in.pixels;
  const int tiles = (pixels + kPixels - 1) / kPixels;
  Prefetcher prefetcher{
      reinterpret_cast<const char*>(job.weights) + kRowBytes * job.in.taps * job.in.depth,
      kRowBytes * kDepthUnroll / std::max(tiles, kDepthUnroll)};

  // A tile of few pixels has too few sums to hide their latency, so some give up one pixel each.
  const int small = pixels / tiles;
  const int in_larger = pixels % tiles * (small + 1);
  const auto multiply = [&](int size, int first, int end) HWY_ATTR {
    if (first == end) return;
    WithConstant<kPixels>(size, [&](auto count) HWY_ATTR {
      MultiplyTiles<count.value, kVectors>(job, first, end, prefetcher);
    });
  };
  multiply(small + 1, 0, in_larger);
  multiply(small, in_larger, pixels);
}

inline void MultiplyPanel(const Product& job) {
  WithConstant<kMaxPanelVectors>((job.columns + kLanes - 1) / kLanes,
                                 [&](auto vectors) HWY_ATTR { CutIntoTiles<vectors.value>(job); });
}

}  // namespace infer::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
