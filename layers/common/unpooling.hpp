#pragma once

#include <algorithm>
#include <string>

#include "layers/common/builtin.hpp"

namespace infer::layers {

/// Puts each value back where a Pooling's mask says that the maximum was, among zeros. The bottoms
/// are the values and the mask.
struct Unpooling {
  /// The error for an index beyond the output's pixels, which names the fields that size those.
  std::string (*complain)(float index, int pixels);

  static void CheckMask(Bottoms bottom) {
    if (bottom[1]->shape() == bottom[0]->shape()) return;
    throw Error(fmt::format("the mask has shape {}, but the input has {}",
                            Dimensions(bottom[1]->shape()), Dimensions(bottom[0]->shape())));
  }

  void Forward(Bottoms bottom, Blob& top) const {
    const float* x = bottom[0]->cpu_data();
    const float* mask = bottom[1]->cpu_data();
    const int from = bottom[0]->count(2);
    const int to = top.count(2);
    float* plane = top.mutable_cpu_data();
    for (int p = 0; p < top.count(0, 2); ++p, plane += to, x += from, mask += from) {
      std::fill_n(plane, to, 0.0F);
      for (int i = 0; i < from; ++i) {
        if (mask[i] == -1) continue;  // The window had no maximum.
        const bool inside = mask[i] >= 0 && static_cast<double>(mask[i]) < to;
        if (!inside) throw Error(complain(mask[i], to));
        plane[static_cast<int>(mask[i])] = x[i];
      }
    }
  }

  Tensor Lower(Ops& ops, BottomTensors bottom, const Shape& out) const {
    return plan::Builder::Of(ops).Scatter(bottom[0], bottom[1], {complain}, out);
  }
};

}  // namespace infer::layers
