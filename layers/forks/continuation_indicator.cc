#include <algorithm>
#include <vector>

#include "layers/common/builtin.hpp"
#include "layers/common/fields.hpp"
#include "src/onnx/builder.hpp"

namespace infer::layers::continuation_indicator {
namespace {

/// The markers for an LSTM whose streams all start at the first of `time_step` steps. CRNN's layer
/// is told the `batch_size`. DeepDetect's takes it from an `axis` of a bottom.
class ContinuationIndicator final : public Lowered, public onnx::Exportable {
 public:
  explicit ContinuationIndicator(const Params& layer) : has_bottom_(layer.has("bottom")) {
    const Params params = layer.block("continuation_indicator_param");
    steps_ = ReadAtLeast(params, "time_step", 1);
    if (has_bottom_) {
      axis_ = params.get("axis", 0);
    } else {
      streams_ = ReadAtLeast(params, "batch_size", 1);
    }
  }

  Arity arity() const override { return {.min_bottoms = has_bottom_ ? 1 : 0}; }

  void Reshape(Bottoms bottom, Tops top) override {
    if (has_bottom_) streams_ = bottom[0]->shape(axis_);
    top[0]->Reshape({steps_, streams_});
  }

  void Forward_cpu(Bottoms /*bottom*/, Tops top) override { Fill(top[0]->mutable_cpu_span()); }

  void Lower(Ops& ops, BottomTensors /*bottom*/, TopTensors top) const override {
    Blob markers(top[0].shape());
    Fill(markers.mutable_cpu_span());
    top[0] = ops.Constant(markers);
  }

  void Export(onnx::Builder& onnx, BottomTensors bottom, TopTensors top) const override {
    if (!has_bottom_) return Lower(onnx, bottom, top);
    std::vector<float> column(steps_, 1);
    column[0] = 0;
    const auto axes = static_cast<int>(bottom[0].shape().size());
    const onnx::Value shape =
        onnx::Concat({onnx::Ints{steps_}, Length(onnx.Use(bottom[0]), (axis_ + axes) % axes)});
    top[0] = onnx.Result(onnx::Op("Expand", {onnx::Initializer::Of({steps_, 1}, column), shape}),
                         top[0].shape());
  }

 private:
  void Fill(std::span<float> markers) const {
    std::ranges::fill(markers.first(streams_), 0.0F);
    std::ranges::fill(markers.subspan(streams_), 1.0F);
  }

  bool has_bottom_;
  int steps_;
  int axis_ = 0;
  int streams_ = 0;
};

}  // namespace

void Register(Registry& registry) { registry.Add<ContinuationIndicator>("ContinuationIndicator"); }

}  // namespace infer::layers::continuation_indicator
