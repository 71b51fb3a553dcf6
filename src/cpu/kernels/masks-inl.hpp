// Finding the indices of maxima, and putting values back there.

HWY_BEFORE_NAMESPACE();
namespace infer::cpu::HWY_NAMESPACE {

/// Calls `visit(pixel)` for each input pixel that result `x` looks at, in order.
template <class Visit>
HWY_INLINE void ForEachCandidate(const MaskRow& row, int x, const Visit& visit) {
  const plan::Interval columns = row.columns[x];
  for (int y = row.rows.begin; y < row.rows.end; ++y) {
    for (int column = columns.begin; column < columns.end; ++column)
      visit(y * row.in_width + column);
  }
}

inline void Locate(const MaskRow& shared_row) {
  const MaskRow row = shared_row;  // Copied so that the compiler need not assume aliasing.
  for (int x = 0; x < row.width; ++x) {
    ForEachVector(row.channels, [&](int channel, auto lanes) HWY_ATTR {
      Vector largest = Splat(std::numeric_limits<float>::lowest());
      Vector index = Splat(-1);
      ForEachCandidate(row, x, [&](int pixel) HWY_ATTR {
        const Vector value = lanes.Load(row.values.at(pixel, channel));
        const auto larger = hn::Gt(value, largest);
        largest = hn::IfThenElse(larger, value, largest);
        index = hn::IfThenElse(larger, Splat(static_cast<float>(pixel)), index);
      });
      lanes.Store(index, row.sink.at(x, channel));
    });
  }
}

inline void Unpool(const MaskRow& shared_row) {
  const MaskRow row = shared_row;
  for (int x = 0; x < row.width; ++x) {
    const Vector here = Splat(static_cast<float>(row.first_index + x));
    ForEachVector(row.channels, [&](int channel, auto lanes) HWY_ATTR {
      Vector result = hn::Zero(kTag);
      ForEachCandidate(row, x, [&](int pixel) HWY_ATTR {
        result = hn::IfThenElse(hn::Eq(lanes.Load(row.indices.at(pixel, channel)), here),
                                lanes.Load(row.values.at(pixel, channel)), result);
      });
      lanes.Store(result, row.sink.at(x, channel));
    });
  }
}

}  // namespace infer::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
