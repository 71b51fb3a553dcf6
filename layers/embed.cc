#include <algorithm>
#include <cstddef>
#include <functional>

#include "layers/common/builtin.hpp"
#include "layers/common/fields.hpp"
#include "layers/common/index.hpp"
#include "src/onnx/builder.hpp"

namespace infer::layers::embed {
namespace {

/// Replaces each value, which is an index, by that row of a table, plus a bias.
class Embed final : public Builtin, public onnx::Exportable {
 public:
  explicit Embed(const Params& layer)
      : params_(layer.block("embed_param")),
        outputs_(ReadAtLeast(params_, "num_output", 1)),
        rows_(ReadAtLeast(params_, "input_dim", 1)),
        has_bias_(params_.get("bias_term", true)) {
    ReserveFillers(params_, {"weight_filler", "bias_filler"});
  }

  void SetUp(Bottoms /*bottom*/) override {
    AddWeight({rows_, outputs_}, params_.block("weight_filler"));
    if (has_bias_) AddWeight({outputs_}, params_.block("bias_filler"));
    params_.Ignore({"bias_filler"});
  }

  void Reshape(Bottoms bottom, Tops top) override {
    Shape shape = bottom[0]->shape();
    shape.push_back(outputs_);
    top[0]->Reshape(shape);
  }

  void Forward_cpu(Bottoms bottom, Tops top) override {
    float* y = top[0]->mutable_cpu_data();
    for (const float index : bottom[0]->cpu_span()) {
      const std::ptrdiff_t row = ToIndex(index, rows_, "the index");
      std::copy_n(weight(0).cpu_data() + row * outputs_, outputs_, y);
      if (has_bias_) std::transform(y, y + outputs_, weight(1).cpu_data(), y, std::plus());
      y += outputs_;
    }
  }

  void Export(onnx::Builder& onnx, BottomTensors bottom, TopTensors top) const override {
    const onnx::Value rows = Cast(onnx.Use(bottom[0]), onnx::Type::kInt64);
    const onnx::Value y = onnx::Op("Gather", {onnx.Stored(weight(0), weight(0).shape()), rows});
    top[0] = onnx.Result(has_bias_ ? y + onnx.Stored(weight(1), {outputs_}) : y, top[0].shape());
  }

 private:
  Params params_;
  int outputs_;
  int rows_;
  bool has_bias_;
};

}  // namespace

void Register(Registry& registry) { registry.Add<Embed>("Embed"); }

}  // namespace infer::layers::embed
