// Lists the rows of weights that each tile of the dense product needs.
//
// Adjacent pixels have many of their zeros in the same channels. A tile can pass over a row whose
// input is zero in all of its pixels, and still share each remaining row among them.

HWY_BEFORE_NAMESPACE();
namespace infer::cpu::HWY_NAMESPACE {

/// For each byte, the positions of its set bits.
inline constexpr auto kSetBits = [] {
  std::array<std::array<std::uint16_t, 8>, 256> table{};
  for (unsigned byte = 0; byte < table.size(); ++byte) {
    int count = 0;
    for (unsigned bits = byte; bits != 0; bits &= bits - 1)
      table[byte][count++] = std::countr_zero(bits);
  }
  return table;
}();

/// Appends `first` plus the position of each of one vector's set `bits`, and returns the new end.
HWY_INLINE std::uint16_t* AppendRows(std::uint64_t bits, int first, std::uint16_t* list) {
  using Eight = std::uint16_t __attribute__((vector_size(16)));
  static_assert(sizeof(Eight) == RowLists::kSlack * sizeof *list);
  INFER_UNROLL
  for (int lane = 0; lane < kLanes; lane += 8) {
    const std::uint8_t byte = bits >> lane;
    Eight rows;
    std::memcpy(&rows, &kSetBits[byte], sizeof rows);
    rows += static_cast<std::uint16_t>(first + lane);
    std::memcpy(list, &rows, sizeof rows);
    list += hwy::PopCount(byte);
  }
  return list;
}

inline Density ListRows(const Inputs& shared_in, std::uint16_t* list) {
  constexpr int kPixels = TilePixels(kPanelVectors);
  const Inputs in = shared_in;  // Copied so that the compiler need not assume aliasing.
  const TileCut cut(in.pixels, kPixels);
  std::size_t listed = 0;
  std::size_t in_first_pixels = 0;
  for (int pixel = 0, size = 0; pixel < in.pixels; pixel += size) {
    size = pixel < cut.in_larger ? cut.small + 1 : cut.small;
    for (std::ptrdiff_t tap = 0; tap < in.taps; ++tap) {
      const float* inputs[kPixels];
      INFER_UNROLL
      for (int p = 0; p < kPixels; ++p)
        inputs[p] = in.table[tap * in.pixels + pixel + std::min(p, size - 1)] + in.shift;
      std::uint16_t* const count = list++;
      ForEachVector(in.depth, [&](int k, auto lanes) HWY_ATTR INFER_INLINE_LAMBDA {
        Vector any = lanes.Load(inputs[0] + k);
        in_first_pixels += hwy::PopCount(NonzeroBits(any));
        INFER_UNROLL
        for (int p = 1; p < kPixels; ++p) any = hn::Or(any, lanes.Load(inputs[p] + k));
        list = AppendRows(NonzeroBits(any), k, list);
      });
      *count = list - count - 1;
      listed += *count;
    }
  }
  const float rows = 1.0F * cut.tiles * in.taps * in.depth;
  return {.of_tiles = listed / rows, .of_pixels = in_first_pixels / rows};
}

}  // namespace infer::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
