#include "layers/common/builtin.hpp"
#include "layers/common/fields.hpp"

namespace infer::layers::inner_product {
namespace {

/// y = W x + bias, where x is all the axes from `axis` on. With `transpose`, W is stored
/// inputs-first.
class InnerProduct final : public Lowered {
 public:
  explicit InnerProduct(const Params& layer)
      : params_(layer.block("inner_product_param")),
        outputs_(ReadAtLeast(params_, "num_output", 1)),
        axis_(params_.get("axis", 1)),
        has_bias_(params_.get("bias_term", true)),
        transposed_(params_.get("transpose", false)) {
    ReserveFillers(params_, {"weight_filler", "bias_filler"});
  }

  void SetUp(Bottoms bottom) override {
    inputs_ = bottom[0]->count(bottom[0]->CanonicalAxisIndex(axis_));
    AddWeight(transposed_ ? Shape{inputs_, outputs_} : Shape{outputs_, inputs_},
              params_.block("weight_filler"));
    if (has_bias_) AddWeight({outputs_}, params_.block("bias_filler"));
    params_.Ignore({"bias_filler"});
  }

  void Reshape(Bottoms bottom, Tops top) override {
    const Blob& x = *bottom[0];
    const int axis = x.CanonicalAxisIndex(axis_);
    if (x.count(axis) != inputs_) {
      throw Error(
          fmt::format("an input of shape {} has {} values a row, but the weights take {}: this "
                      "layer ties the net to the input size in the prototxt",
                      Dimensions(x.shape()), x.count(axis), inputs_));
    }
    rows_ = x.count(0, axis);
    Shape shape(x.shape().begin(), x.shape().begin() + axis);
    shape.push_back(outputs_);
    top[0]->Reshape(shape);
  }

  void Forward_cpu(Bottoms bottom, Tops top) override {
    const float* x = bottom[0]->cpu_data();
    const float* w = weight(0).cpu_data();
    float* y = top[0]->mutable_cpu_data();
    for (int row = 0; row < rows_; ++row, x += inputs_, y += outputs_) {
      for (int o = 0; o < outputs_; ++o) {
        double sum = has_bias_ ? weight(1).cpu_data()[o] : 0;
        for (int i = 0; i < inputs_; ++i) {
          sum += x[i] * w[transposed_ ? i * outputs_ + o : o * inputs_ + i];
        }
        y[o] = static_cast<float>(sum);
      }
    }
  }

  void Lower(Ops& ops, BottomTensors bottom, TopTensors top) const override {
    top[0] = ops.InnerProduct(bottom[0].Reshaped({rows_, inputs_}), weight(0), optional_weight(1),
                              transposed_)
                 .Reshaped(top[0].shape());
  }

  LayerTraits traits() const override {
    return {.form = Form::kLowered, .multiply_adds = 1.0 * rows_ * inputs_ * outputs_};
  }

 private:
  Params params_;
  int outputs_;
  int axis_;
  bool has_bias_;
  bool transposed_;
  int inputs_ = 0;
  int rows_ = 0;
};

}  // namespace

void Register(Registry& registry) { registry.Add<InnerProduct>("InnerProduct"); }

}  // namespace infer::layers::inner_product
