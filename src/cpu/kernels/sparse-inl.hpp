// The matrix product for inputs of which many are zero, as about half are after a ReLU.
//
// Each pixel has zeros of its own, so pixels cannot share a row of weights in registers as a dense
// tile's do. Instead one pixel at a time meets a strip of several panels, a *slab* of whose rows
// stays in L1 while all the pixels pass. Sums are made in the dense tile's order.

HWY_BEFORE_NAMESPACE();
namespace infer::cpu::HWY_NAMESPACE {

// Eight sums hide the latency of a multiply-add, and more leave a slab too few rows.
inline constexpr int kMinStripPanels = 8 / kPanelVectors;
inline constexpr int kMaxStripPanels = 12 / kPanelVectors;

/// At most 24 KiB of weights, or the bits of one mask.
inline constexpr int kSlabDepth = HWY_TARGET == HWY_AVX3 ? 32 : 64;

// Each multiply-add loads its weights, where in a dense tile one in six does. With AVX2 that takes
// about 40% longer. With AVX-512, 0.7 made networks slower on a Zen 5. NEON's figure is an
// estimate.
inline constexpr float kSparseBelow = HWY_TARGET == HWY_AVX3   ? 0.6F
                                      : HWY_TARGET == HWY_NEON ? 0.4F
                                                               : 0.7F;

/// One bit for each lane that is not zero. NaN is not.
HWY_INLINE std::uint64_t NonzeroBits(Vector x) {
  std::uint8_t bytes[8] = {};
  hn::StoreMaskBits(kTag, hn::Eq(x, hn::Zero(kTag)), bytes);
  return (bytes[0] | (kLanes > 8 ? bytes[1] << 8 : 0)) ^ ((1U << kLanes) - 1);
}

HWY_INLINE std::uint64_t NonzeroBits(const float* x, int count) {
  std::uint64_t bits = 0;
  if (count == kSlabDepth) {
    INFER_UNROLL
    for (int k = 0; k < kSlabDepth; k += kLanes) bits |= NonzeroBits(WholeVector::Load(x + k)) << k;
  } else {
    ForEachVector(count,
                  [&](int k, auto lanes) HWY_ATTR { bits |= NonzeroBits(lanes.Load(x + k)) << k; });
  }
  return bits;
}

inline void FindNonzeros(const Inputs& shared_in, std::uint64_t* masks) {
  const Inputs in = shared_in;  // Copied so that the compiler need not assume aliasing.
  const std::ptrdiff_t slabs = (in.depth + kSlabDepth - 1) / kSlabDepth;
  for (std::ptrdiff_t tap = 0; tap < in.taps; ++tap, masks += slabs * in.pixels) {
    for (int pixel = 0; pixel < in.pixels; ++pixel) {
      const float* x = in.table[tap * in.pixels + pixel] + in.shift;
      std::uint64_t* mask = masks + pixel;
      for (int k = 0; k < in.depth; k += kSlabDepth, mask += in.pixels)
        *mask = NonzeroBits(x + k, std::min(kSlabDepth, in.depth - k));
    }
  }
}

/// Up to kSlabDepth adjacent rows of a strip, and the inputs that they multiply.
struct Slab {
  const float* const* table;
  std::ptrdiff_t shift;
  const std::uint64_t* masks;
  const float* weights;
  bool first;
  bool last;
  const float* next_weights;
  std::uint64_t next_rows;  // Those of the next slab that some pixel needs.
};

template <int kPanels>
HWY_NOINLINE void MultiplySlab(const Product& job, const Slab& slab, float* partial) {
  constexpr int kVectors = kPanels * kPanelVectors;
  constexpr std::ptrdiff_t kRow = std::ptrdiff_t{kPanelVectors} * kLanes;
  const std::ptrdiff_t panel = kRow * job.in.taps * job.in.depth;
  const int pixels = job.in.pixels;
  const int prefetches = (static_cast<int>(hwy::PopCount(slab.next_rows)) + pixels - 1) / pixels;
  std::uint64_t next_rows = slab.next_rows;
  const float* panels[kPanels];
  INFER_UNROLL
  for (int p = 0; p < kPanels; ++p) panels[p] = Opaque(slab.weights + p * panel);

  for (int pixel = 0; pixel < pixels; ++pixel, partial += kPanels * kRow) {
    for (int i = 0; i < prefetches && next_rows != 0; ++i, next_rows &= next_rows - 1) {
      const float* row = slab.next_weights + hwy::Num0BitsBelowLS1Bit_Nonzero64(next_rows) * kRow;
      INFER_UNROLL
      for (int p = 0; p < kPanels; ++p, row += panel) {
        for (int k = 0; k < kRow; k += kLineFloats) __builtin_prefetch(row + k, 0, 2);
      }
    }

    if (slab.last) PrefetchSink<1, kVectors>(job.sink, pixel);
    Vector sums[kVectors];
    if (slab.first) {
      StartSums<1, kVectors>(sums, job);
    } else {
      ResumeSums<1, kVectors>(sums, partial);
    }

    if (pixel + 1 < pixels) {
      const float* next = slab.table[pixel + 1] + slab.shift;
      INFER_UNROLL
      for (int k = 0; k < kSlabDepth; k += kLineFloats) __builtin_prefetch(next + k);
    }
    const float* inputs = Opaque(slab.table[pixel] + slab.shift);
    for (std::uint64_t bits = slab.masks[pixel]; bits != 0; bits &= bits - 1) {
      const std::size_t k = hwy::Num0BitsBelowLS1Bit_Nonzero64(bits);
      const Vector x = Splat(inputs[k]);

      INFER_UNROLL
      for (std::ptrdiff_t v = 0; v < kVectors; ++v) {
        const float* weights = panels[v / kPanelVectors] + k * kRow + v % kPanelVectors * kLanes;
        sums[v] = hn::MulAdd(x, hn::Load(kTag, weights), sums[v]);
      }
    }

    if (slab.last) {
      FinishSums<1, kVectors>(sums, job, pixel);
    } else {
      INFER_UNROLL
      for (std::ptrdiff_t v = 0; v < kVectors; ++v) hn::Store(sums[v], kTag, partial + v * kLanes);
    }
  }
}

inline void MultiplyStrip(const Product& job, const std::uint64_t* masks, float* partial) {
  constexpr std::ptrdiff_t kRow = std::ptrdiff_t{kPanelVectors} * kLanes;
  const Inputs& in = job.in;
  const int panels = (job.columns + kRow - 1) / kRow;
  const float* weights = job.weights;
  for (std::ptrdiff_t tap = 0; tap < in.taps; ++tap) {
    for (int k = 0; k < in.depth; k += kSlabDepth, masks += in.pixels) {
      Slab slab{.table = in.table + tap * in.pixels,
                .shift = in.shift + k,
                .masks = masks,
                .weights = weights,
                .first = tap == 0 && k == 0,
                .last = tap == in.taps - 1 && k + kSlabDepth >= in.depth,
                .next_weights = weights + std::min(kSlabDepth, in.depth - k) * kRow,
                .next_rows = 0};
      weights = slab.next_weights;
      if (slab.last) {
        slab.next_weights = job.weights + panels * kRow * in.taps * in.depth;
        slab.next_rows = ~std::uint64_t{0} >> (64 - kSlabDepth);
      } else {
        for (int pixel = 0; pixel < in.pixels; ++pixel) slab.next_rows |= masks[in.pixels + pixel];
      }
      WithConstant<kMaxStripPanels, kMinStripPanels>(
          panels, [&](auto count) HWY_ATTR { MultiplySlab<count.value>(job, slab, partial); });
    }
  }
}

}  // namespace infer::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
