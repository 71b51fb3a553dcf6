#include <algorithm>
#include <cstddef>

#include "layers/common/builtin.hpp"
#include "layers/common/index.hpp"
#include "src/onnx/builder.hpp"

namespace infer::layers::batch_reindex {
namespace {

/// The items of the first bottom that the second one lists, in that order.
class BatchReindex final : public Builtin, public onnx::Exportable {
 public:
  explicit BatchReindex(const Params& /*layer*/) {}

  Arity arity() const override { return {.min_bottoms = 2}; }

  void Reshape(Bottoms bottom, Tops top) override {
    Shape shape = bottom[0]->shape();
    if (shape.empty()) throw Error("the input needs a batch axis, but has no axes");
    if (bottom[1]->num_axes() != 1) {
      throw Error("the indices must have 1 axis, but have shape " + Dimensions(bottom[1]->shape()));
    }
    shape[0] = bottom[1]->count();
    top[0]->Reshape(shape);
  }

  void Forward_cpu(Bottoms bottom, Tops top) override {
    const std::ptrdiff_t size = bottom[0]->count(1);
    const float* x = bottom[0]->cpu_data();
    float* y = top[0]->mutable_cpu_data();
    for (const float index : bottom[1]->cpu_span()) {
      y = std::copy_n(x + ToIndex(index, bottom[0]->shape(0), "the index") * size, size, y);
    }
  }

  void Export(onnx::Builder& onnx, BottomTensors bottom, TopTensors top) const override {
    const onnx::Value items = Cast(onnx.Use(bottom[1]), onnx::Type::kInt64);
    top[0] = onnx.Result(Gather(onnx.Use(bottom[0]), items), top[0].shape());
  }
};

}  // namespace

void Register(Registry& registry) { registry.Add<BatchReindex>("BatchReindex"); }

}  // namespace infer::layers::batch_reindex
