#pragma once

#include <cmath>
#include <optional>

#include "layers/common/axis_split.hpp"
#include "layers/common/builtin.hpp"
#include "layers/common/index.hpp"

namespace infer::layers {

/// Throws unless `labels` has `needed` values, one for each prediction in `scores`.
inline void CheckLabelCount(const Blob& scores, const Blob& labels, int needed) {
  if (labels.count() == needed) return;
  throw Error(fmt::format("predictions of shape {} need {} labels, but the labels have shape {}",
                          Dimensions(scores.shape()), needed, Dimensions(labels.shape())));
}

/// Sees `scores` as having its classes on `axis`, and checks that each prediction has a label.
inline AxisSplit ClassesOn(int axis, const Blob& scores, const Blob& labels) {
  const auto classes = AxisSplit::Of(scores, scores.CanonicalAxisIndex(axis));
  CheckLabelCount(scores, labels, classes.outer * classes.inner);
  return classes;
}

inline bool IsIgnored(float label, std::optional<int> ignore_label) {
  return ignore_label && std::trunc(static_cast<double>(label)) == *ignore_label;
}

/// Calls `visit(o, label, i)` for each prediction that is not ignored, and returns their number.
template <class Visit>
int ForEachLabel(const AxisSplit& classes, const Blob& labels, std::optional<int> ignore_label,
                 const Visit& visit) {
  const float* label = labels.cpu_data();
  int counted = 0;
  for (int o = 0; o < classes.outer; ++o) {
    for (int i = 0; i < classes.inner; ++i, ++label) {
      if (IsIgnored(*label, ignore_label)) continue;
      visit(o, ToIndex(*label, classes.middle, "the label"), i);
      ++counted;
    }
  }
  return counted;
}

}  // namespace infer::layers
