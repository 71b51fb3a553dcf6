#pragma once

// What the layers that find objects share.

#include "src/core/boxes.hpp"
#include "src/core/suppression.hpp"

namespace infer::layers {

using internal::Box;
using internal::Candidate;
using internal::KeepBest;
using internal::Suppressor;

/// Of a box whose corners name pixels. One that is inside out has none.
inline float PixelArea(const Box& box) {
  return box.width() < 0 || box.height() < 0 ? 0 : (box.width() + 1) * (box.height() + 1);
}

/// How many of `count` a limit lets through. A negative one lets all through.
inline int Limited(int count, int most) { return most >= 0 && most < count ? most : count; }

}  // namespace infer::layers
