// All that the int8 kernels need of an instruction set: the dot product, and the ways between bytes
// and vectors. Highway 1.0.3 has no dot product, and no target for the processors that have one.

HWY_BEFORE_NAMESPACE();
namespace infer::cpu::HWY_NAMESPACE {

using WordTag = hn::RebindToSigned<Tag>;
using Words = hn::Vec<WordTag>;
inline constexpr WordTag kWordTag;
inline constexpr int kPanel = Int8Kernels::kPanelVectors * kLanes;
inline constexpr int kTilePixels = Int8Kernels::kTilePixels;

/// `Add(sum, x, w)` adds to each lane the products of four unsigned bytes of x and four signed
/// bytes of w.
struct EmulatedDot {
  static constexpr const char* kName = "emulated";

#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_SSE4
  // Three instructions do the work of four multiply-adds. With narrower vectors, a third unit takes
  // the one that only adds.
  static constexpr float kSpeed = HWY_TARGET == HWY_AVX3 ? 1.3F : 2.0F;

  /// The first step would saturate at 16 bits, were the weights not limited in pairs.
  static HWY_INLINE Words Add(Words sum, Words x, Words w) {
    const auto ones = hn::Set(hn::Repartition<std::int16_t, Tag>(), 1).raw;
#if HWY_TARGET == HWY_AVX3
    sum = hn::Add(sum, Words{_mm512_madd_epi16(_mm512_maddubs_epi16(x.raw, w.raw), ones)});
#elif HWY_TARGET == HWY_AVX2
    sum = hn::Add(sum, Words{_mm256_madd_epi16(_mm256_maddubs_epi16(x.raw, w.raw), ones)});
#else
    sum = hn::Add(sum, Words{_mm_madd_epi16(_mm_maddubs_epi16(x.raw, w.raw), ones)});
#endif
    asm("" : "+v"(sum.raw));  // Or the compiler regroups the additions, and runs out of registers.
    return sum;
  }
#else
  static constexpr float kSpeed = 0.3F;

  static HWY_INLINE Words Add(Words sum, Words x, Words w) {
    const hn::RebindToUnsigned<Tag> bits;
    const auto add = [&](auto shift) HWY_ATTR {
      const auto top = [&](Words v)
                           HWY_ATTR { return hn::ShiftLeft<shift.value>(hn::BitCast(bits, v)); };
      sum = hn::Add(sum, hn::Mul(hn::BitCast(kWordTag, hn::ShiftRight<24>(top(x))),
                                 hn::ShiftRight<24>(hn::BitCast(kWordTag, top(w)))));
    };
    add(std::integral_constant<int, 0>());
    add(std::integral_constant<int, 8>());
    add(std::integral_constant<int, 16>());
    add(std::integral_constant<int, 24>());
    return sum;
  }
#endif
};

#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2
struct NativeDot {
  static constexpr const char* kName = "vnni";
  static constexpr float kSpeed = 4;

  static bool IsAvailable() {
    return HWY_TARGET == HWY_AVX3 ? os::HasAvx512Vnni() : os::HasAvxVnni();
  }

  static HWY_INLINE Words Add(Words sum, Words x, Words w) {
#if HWY_TARGET == HWY_AVX3
    asm("vpdpbusd %2, %1, %0" : "+v"(sum.raw) : "v"(x.raw), "v"(w.raw));
#else
    asm("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sum.raw) : "x"(x.raw), "x"(w.raw));
#endif
    return sum;
  }
};
#elif HWY_TARGET == HWY_NEON
struct NativeDot {
  static constexpr const char* kName = "sdot";
  static constexpr float kSpeed = 2;

  static bool IsAvailable() { return os::HasArmDotProduct(); }

  /// Both of sdot's factors are signed, so this is (x - 128) * w, less -128 * w. The compiler takes
  /// the second term out of the loops over pixels.
  static HWY_INLINE Words Add(Words sum, Words x, Words w) {
    const Words high_bits = hn::Set(kWordTag, static_cast<std::int32_t>(0x80808080));
    return hn::Sub(Signed(sum, hn::Xor(x, high_bits), w), Signed(hn::Zero(kWordTag), high_bits, w));
  }

  static HWY_INLINE Words Signed(Words sum, Words x, Words w) {
    asm(".arch armv8.2-a+crypto+dotprod\n sdot %0.4s, %1.16b, %2.16b"
        : "+w"(sum.raw)
        : "w"(x.raw), "w"(w.raw));
    return sum;
  }
};
#endif

/// Loads a vector's worth of bytes, a quarter of its size, as floats.
HWY_INLINE Vector LoadBytes(const void* from) {
  const hn::Rebind<std::uint8_t, Tag> bytes;
  return hn::ConvertTo(
      kTag, hn::PromoteTo(kWordTag, hn::LoadU(bytes, static_cast<const std::uint8_t*>(from))));
}

/// To the nearest whole number, or to something below 0 or of 255 where that is no byte. NaN goes
/// below.
HWY_INLINE Words RoundForBytes(Vector x) {
  x = AtMost(Splat(255), x);
#if HWY_TARGET == HWY_AVX3
  return Words{_mm512_cvtps_epi32(x.raw)};
#elif HWY_TARGET == HWY_AVX2
  return Words{_mm256_cvtps_epi32(x.raw)};
#else
  return hn::NearestInt(hn::IfThenElseZero(hn::Gt(x, hn::Zero(kTag)), x));
#endif
}

/// Saturates four vectors from RoundForBytes into one of bytes, in order.
HWY_INLINE Vector PackBytes(Words a, Words b, Words c, Words d) {
#if HWY_TARGET == HWY_AVX3
  const __m512i mixed =
      _mm512_packus_epi16(_mm512_packs_epi32(a.raw, b.raw), _mm512_packs_epi32(c.raw, d.raw));
  const __m512i order = _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
  return hn::BitCast(kTag, Words{_mm512_permutexvar_epi32(order, mixed)});
#elif HWY_TARGET == HWY_AVX2
  const __m256i mixed =
      _mm256_packus_epi16(_mm256_packs_epi32(a.raw, b.raw), _mm256_packs_epi32(c.raw, d.raw));
  const __m256i order = _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7);
  return hn::BitCast(kTag, Words{_mm256_permutevar8x32_epi32(mixed, order)});
#elif HWY_TARGET == HWY_SCALAR
  const std::uint32_t word =
      a.raw | b.raw << 8 | c.raw << 16 | static_cast<std::uint32_t>(d.raw) << 24;
  return hn::BitCast(kTag, hn::Set(hn::RebindToUnsigned<Tag>(), word));
#else
  const hn::Repartition<std::uint8_t, Tag> bytes;
  const auto even = [&](auto low, auto high) HWY_ATTR {
    return hn::ConcatEven(bytes, hn::BitCast(bytes, high), hn::BitCast(bytes, low));
  };
  return hn::BitCast(kTag, even(even(a, b), even(c, d)));
#endif
}

/// Writes a word for each byte of the four vectors: that byte of each.
HWY_INLINE void InterleaveBytes(const Vector* rows, std::int32_t* to) {
#if HWY_TARGET == HWY_SCALAR
  std::uint8_t in[4][4];
  std::memcpy(in, rows, sizeof in);
  auto* out = reinterpret_cast<std::uint8_t*>(to);
  for (int i = 0; i < 16; ++i) out[i] = in[i % 4][i / 4];
#else
  // Interleaving works within blocks of four words, so each block first gets one of each quarter.
  const Words lane = hn::Iota(kWordTag, 0);
  const auto order = hn::IndicesFromVec(
      kTag, hn::Add(hn::Mul(hn::And(lane, hn::Set(kWordTag, 3)), hn::Set(kWordTag, kLanes / 4)),
                    hn::ShiftRight<2>(lane)));
  const hn::Repartition<std::uint8_t, Tag> bytes;
  const hn::Repartition<std::uint16_t, Tag> pairs;
  const auto row = [&](int i) HWY_ATTR {
    return hn::BitCast(bytes, kLanes > 4 ? hn::TableLookupLanes(rows[i], order) : rows[i]);
  };
  const auto store = [&](auto first, auto second, std::int32_t* at) HWY_ATTR {
    const auto a = hn::BitCast(pairs, first), b = hn::BitCast(pairs, second);
    hn::Store(hn::BitCast(kWordTag, hn::InterleaveLower(pairs, a, b)), kWordTag, at);
    hn::Store(hn::BitCast(kWordTag, hn::InterleaveUpper(pairs, a, b)), kWordTag, at + kLanes);
  };
  const auto a = row(0), b = row(1), c = row(2), d = row(3);
  store(hn::InterleaveLower(bytes, a, b), hn::InterleaveLower(bytes, c, d), to);
  store(hn::InterleaveUpper(bytes, a, b), hn::InterleaveUpper(bytes, c, d), to + kPanel / 2);
#endif
}

/// Calls `body(lanes)` with a WholeVector or a PartialVector of `count` lanes.
template <class Body>
HWY_INLINE void WithLanes(int count, const Body& body) {
  if (count == kLanes) {
    body(WholeVector{});
  } else {
    body(PartialVector{count});
  }
}

}  // namespace infer::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
