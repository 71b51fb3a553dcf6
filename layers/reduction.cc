#include <cmath>
#include <numeric>

#include "layers/common/builtin.hpp"
#include "src/onnx/builder.hpp"

namespace infer::layers::reduction {
namespace {

/// Replaces all the axes from `axis` on by `coeff` times their sum, the sum of their magnitudes or
/// of their squares, or their mean.
class Reduction final : public Builtin, public onnx::Exportable {
 public:
  explicit Reduction(const Params& layer) {
    const Params params = layer.block("reduction_param");
    operation_ = params.choice("operation", {"", "SUM", "ASUM", "SUMSQ", "MEAN"}, Operation::kSum);
    axis_ = params.get("axis", 0);
    coefficient_ = params.get("coeff", 1.0F);
  }

  void Reshape(Bottoms bottom, Tops top) override {
    const Shape& shape = bottom[0]->shape();
    const int axis = bottom[0]->CanonicalAxisIndex(axis_);
    size_ = bottom[0]->count(axis);
    top[0]->Reshape(Shape(shape.begin(), shape.begin() + axis));
  }

  void Forward_cpu(Bottoms bottom, Tops top) override {
    const float* x = bottom[0]->cpu_data();
    for (float& y : top[0]->mutable_cpu_span()) {
      double sum = 0;
      for (int i = 0; i < size_; ++i) sum += Term(*x++);
      y = static_cast<float>(coefficient_ * (operation_ == Operation::kMean ? sum / size_ : sum));
    }
  }

  void Export(onnx::Builder& onnx, BottomTensors bottom, TopTensors top) const override {
    constexpr const char* kTypes[] = {"", "ReduceSum", "ReduceL1", "ReduceSumSquare", "ReduceMean"};
    onnx::Ints axes(bottom[0].shape().size() - top[0].shape().size());
    std::iota(axes.begin(), axes.end(), top[0].shape().size());
    std::vector<onnx::Operand> inputs = {onnx.Use(bottom[0])};
    onnx::Attributes attributes = {{"keepdims", std::int64_t{0}}};
    if (operation_ == Operation::kSum) {
      inputs.emplace_back(axes);
    } else {
      attributes["axes"] = axes;
    }
    const onnx::Value y = onnx::Op(kTypes[static_cast<int>(operation_)], inputs, attributes);
    top[0] = onnx.Linear(onnx.Result(y, top[0].shape()), coefficient_);
  }

 private:
  enum class Operation { kSum = 1, kSumOfMagnitudes, kSumOfSquares, kMean };

  double Term(double x) const {
    if (operation_ == Operation::kSumOfSquares) return x * x;
    return operation_ == Operation::kSumOfMagnitudes ? std::abs(x) : x;
  }

  Operation operation_;
  int axis_;
  float coefficient_;
  int size_ = 0;
};

}  // namespace

void Register(Registry& registry) { registry.Add<Reduction>("Reduction"); }

}  // namespace infer::layers::reduction
