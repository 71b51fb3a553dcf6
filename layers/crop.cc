#include <algorithm>
#include <vector>

#include "layers/common/builtin.hpp"
#include "layers/common/fields.hpp"

namespace infer::layers::crop {
namespace {

/// Cuts the first bottom down to the second's shape on `axis` and after. The cut starts at
/// `offset`: one for each of those axes, one for all, or 0.
class Crop final : public Lowered {
 public:
  explicit Crop(const Params& layer) {
    const Params params = layer.block("crop_param");
    axis_ = params.get("axis", 2);
    given_offsets_ = params.list<int>("offset");
    for (const int offset : given_offsets_) CheckAtLeast(params, "offset", offset, 0);
    if (given_offsets_.empty()) given_offsets_ = {0};
  }

  Arity arity() const override { return {.min_bottoms = 2}; }

  void Reshape(Bottoms bottom, Tops top) override {
    const Blob& x = *bottom[0];
    const int first = x.CanonicalAxisIndex(axis_);
    if (given_offsets_.size() > 1 && std::ssize(given_offsets_) != x.num_axes() - first) {
      throw Error(fmt::format("there are {} offsets for {} axes; give one, or one each",
                              given_offsets_.size(), x.num_axes() - first));
    }
    Shape shape = x.shape();
    offsets_.assign(shape.size(), 0);
    for (int axis = first; axis < x.num_axes(); ++axis) {
      offsets_[axis] = given_offsets_[(axis - first) % given_offsets_.size()];
      shape[axis] = bottom[1]->shape(axis);
      if (shape[axis] > x.shape(axis) - offsets_[axis]) {
        throw Error(fmt::format("cannot cut {} at offset {} from axis {} of shape {}", shape[axis],
                                offsets_[axis], axis, Dimensions(x.shape())));
      }
    }
    top[0]->Reshape(shape);
  }

  void Forward_cpu(Bottoms bottom, Tops top) override {
    const Shape& from = bottom[0]->shape();
    const Shape& to = top[0]->shape();
    const float* x = bottom[0]->cpu_data();
    float* y = top[0]->mutable_cpu_data();
    for (int row = 0; row < top[0]->count(); row += to.back()) {
      int source = 0;
      for (int axis = top[0]->num_axes() - 1, rest = row, step = 1; axis >= 0; --axis) {
        source += (rest % to[axis] + offsets_[axis]) * step;
        rest /= to[axis];
        step *= from[axis];
      }
      std::copy_n(x + source, to.back(), y + row);
    }
  }

  void Lower(Ops& ops, BottomTensors bottom, TopTensors top) const override {
    auto& plan = plan::Builder::Of(ops);
    const Shape out = top[0].shape();
    top[0] = bottom[0];
    // Height and width are cut together, which leaves the channels where they lie.
    const int cut_singly = out.size() == 4 ? 2 : static_cast<int>(out.size());
    for (int axis = 0; axis < cut_singly; ++axis) {
      Shape shape = top[0].shape();
      shape[axis] = out[axis];
      top[0] = plan.Cut(top[0], axis, offsets_[axis], shape);
    }
    if (top[0].shape() != out) top[0] = plan.Resize(top[0], {Run(2, out[2]), Run(3, out[3])});
  }

 private:
  std::vector<plan::Blend> Run(int axis, int length) const {
    std::vector<plan::Blend> run(length);
    for (int i = 0; i < length; ++i) run[i].first = offsets_[axis] + i;
    return run;
  }

  int axis_;
  std::vector<int> given_offsets_;
  std::vector<int> offsets_;  // One for each axis.
};

}  // namespace

void Register(Registry& registry) { registry.Add<Crop>("Crop"); }

}  // namespace infer::layers::crop
