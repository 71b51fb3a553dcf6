#pragma once

#include <cstddef>
#include <vector>

#include "src/cpu/step.hpp"

namespace infer::cpu {

/// Where the tiles of a Winograd convolution lie. They are counted along the rows of each picture,
/// and the pixels of one tile are a dilation apart.
class WinogradTiles {
 public:
  /// The top left output pixel of a tile.
  struct Corner {
    std::ptrdiff_t picture;
    std::ptrdiff_t y;
    std::ptrdiff_t x;
  };

  /// Some pixels of a value.
  struct Patch {
    std::ptrdiff_t first = 0;
    int rows = 0;
    int columns = 0;
    std::ptrdiff_t down = 0;  // In pixels, from one row to the next.
    std::ptrdiff_t across = 0;
  };

  WinogradTiles(const Task& task, const WinogradKernels& transforms);

  int count() const { return count_; }

  // Of a whole tile's results.
  int height() const { return height_; }
  int width() const { return width_; }

  Corner CornerOf(int tile) const {
    const int across = static_cast<int>(lefts_.size());
    const int down = static_cast<int>(tops_.size());
    return {tile / across / down, tops_[tile / across % down], lefts_[tile % across]};
  }

  Patch Outputs(int tile) const { return Clipped(CornerOf(tile), out_); }

  /// The inputs that a tile shares neither with the one above it nor with the one to its left.
  /// Only without a stride.
  Patch NewInputs(int tile) const;

  /// Points at each input of a tile, or at `zeros`. Only without a stride.
  void Locate(int tile, Source source, const float* zeros, const float** pixels) const;

 private:
  Patch Clipped(const Corner& corner, const plan::Extent& size) const;

  plan::Window window_;
  plan::Extent in_;
  plan::Extent out_;
  int height_;
  int width_;
  std::vector<int> tops_;
  std::vector<int> lefts_;
  int count_;
};

}  // namespace infer::cpu
