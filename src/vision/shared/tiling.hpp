#pragma once

#include <cstdint>
#include <vector>

#include "src/vision/shared/reach.hpp"

namespace infer::vision {

/// Cuts one axis of a picture into overlapping tiles for a network that takes any size.
///
/// The tiles give what one Forward would give for the whole picture with a margin. That margin
/// repeats the edge's pixels, and makes up for what unpadded convolutions cut off.
class TileAxis {
 public:
  /// An input's length, and the output's for it.
  struct Sample {
    int input;
    int output;
  };

  struct Tile {
    /// Where the tile begins in the picture. It is negative in the margin.
    int start;

    /// Its output, from `skip` on, gives `count` values of the result, from `first` on.
    int skip;
    int first;
    int count;
  };

  struct Cut {
    /// Of each tile. They are all alike, so that one plan serves them.
    int length;
    std::vector<Tile> tiles;
  };

  /// The inputs of the samples differ by the period of `reach`, and the output must have grown.
  TileAxis(AxisReach reach, Sample shorter, Sample longer);

  /// The result's length over the picture's.
  double scale() const { return 1.0 * growth_ / reach_.period; }

  std::int64_t ResultLength(int picture) const;

  /// What the network gives for an input of this length.
  std::int64_t OutputLength(std::int64_t input) const;

  /// The pixels by which two tiles overlap.
  int overlap() const;

  /// No two tiles begin more than `step` pixels apart, but for rounding. 0 gives one tile.
  Cut CutInto(int picture, int step) const;

 private:
  /// The shortest input that the network takes, of at least `input` pixels and `output` values.
  std::int64_t InputFor(std::int64_t input, std::int64_t output) const;

  AxisReach reach_;
  Sample sample_;
  int growth_;  // Of the output, for one period more of input.
};

}  // namespace infer::vision
