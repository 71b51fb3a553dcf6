#pragma once

#include <algorithm>
#include <string>

#include "layers/common/builtin.hpp"
#include "src/onnx/builder.hpp"
#include "src/plan/graph_builder.hpp"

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
    return plan::GraphBuilder::Of(ops).Scatter(bottom[0], bottom[1], {complain}, out);
  }

  /// `size` has the output's height and width.
  static Tensor Export(onnx::Builder& onnx, BottomTensors bottom,
                       const std::vector<onnx::Operand>& size, const Shape& out) {
    const onnx::Value x = onnx.Use(bottom[0]);
    const onnx::Value shape = onnx::Concat({Length(x, 0), Length(x, 1), size[0], size[1]});
    const onnx::Ints planes = {0, 0, -1};
    const onnx::Value zeros = Reshape(onnx::Op("Expand", {0.0F, shape}), planes);
    const onnx::Value indices = Cast(Reshape(onnx.Use(bottom[1]), planes), onnx::Type::kInt64);
    const onnx::Value filled = onnx::Op("ScatterElements", {zeros, indices, Reshape(x, planes)},
                                        {{"axis", std::int64_t{2}}});
    return onnx.Result(Reshape(filled, shape), out);
  }
};

}  // namespace infer::layers
