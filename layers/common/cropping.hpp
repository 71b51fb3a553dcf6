#pragma once

#include <vector>

#include "layers/common/builtin.hpp"

namespace infer::layers {

/// A layer whose top is a box cut out of its first bottom.
class Cropping : public Lowered {
 public:
  void Forward_cpu(Bottoms bottom, Tops top) override;
  void Lower(Ops& ops, BottomTensors bottom, TopTensors top) const override;

 protected:
  /// For Reshape: the box has `shape`, and starts at `offsets`, of which there is one for each
  /// axis.
  void CutTo(const Blob& bottom, const Shape& shape, std::vector<int> offsets, Blob& top);

  /// For Reshape: the box has the second bottom's lengths from axis `first` on. It starts there at
  /// `offsets`: one for each of those axes, or one for all.
  void CutLikeSecond(Bottoms bottom, int first, const std::vector<int>& offsets, Blob& top);

  /// The row and the column at which the second bottom's first pixel lies on the first bottom,
  /// going by the layers that made the two. Throws if there is no such pixel.
  std::vector<int> AligningOffsets(Bottoms bottom) const;

 private:
  std::vector<int> offsets_;
};

}  // namespace infer::layers
