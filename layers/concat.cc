#include <algorithm>
#include <cstdint>

#include "layers/common/axis_split.hpp"
#include "layers/common/builtin.hpp"
#include "layers/common/fields.hpp"

namespace infer::layers::concat {
namespace {

/// Joins the bottoms along one axis.
class Concat final : public Lowered {
 public:
  explicit Concat(const Params& layer)
      : given_axis_(ReadAxis(layer.block("concat_param"), "concat_dim")) {}

  Arity arity() const override { return {.max_bottoms = Arity::kAny}; }
  LayerTraits traits() const override {
    return {.form = one_bottom_ ? Form::kAlias : Form::kLowered};
  }

  void Reshape(Bottoms bottom, Tops top) override {
    one_bottom_ = bottom.size() == 1;
    axis_ = bottom[0]->CanonicalAxisIndex(given_axis_);
    Shape shape = bottom[0]->shape();
    std::int64_t length = 0;
    for (const Blob* part : bottom) {
      if (part->num_axes() > axis_) shape[axis_] = part->shape(axis_);
      if (part->shape() != shape) {
        throw Error(fmt::format("shapes {} and {} may differ only on axis {}",
                                Dimensions(bottom[0]->shape()), Dimensions(part->shape()), axis_));
      }
      length += shape[axis_];
    }
    shape[axis_] = internal::CheckedLength(length);
    top[0]->Reshape(shape);
  }

  void Forward_cpu(Bottoms bottom, Tops top) override {
    float* y = top[0]->mutable_cpu_data();
    for (int o = 0; o < top[0]->count(0, axis_); ++o) {
      for (const Blob* part : bottom) {
        const auto x = AxisSplit::Of(*part, axis_);
        y = std::copy_n(part->cpu_data() + x.index(o, 0, 0), x.middle * x.inner, y);
      }
    }
  }

  void Lower(Ops& ops, BottomTensors bottom, TopTensors top) const override {
    top[0] = ops.Concat(bottom, axis_);
  }

 private:
  int given_axis_;
  int axis_ = 0;
  bool one_bottom_ = false;
};

}  // namespace

void Register(Registry& registry) { registry.Add<Concat>("Concat"); }

}  // namespace infer::layers::concat
