#include "layers/common/alias_layer.hpp"

namespace infer::layers::flatten {
namespace {

/// Merges the axes from `axis` to `end_axis`, both included, into one.
class Flatten final : public AliasLayer {
 public:
  explicit Flatten(const Params& layer) {
    const Params params = layer.block("flatten_param");
    axis_ = params.get("axis", 1);
    end_axis_ = params.get("end_axis", -1);
  }

  void Reshape(Bottoms bottom, Tops top) override {
    const Blob& x = *bottom[0];
    const int first = x.CanonicalAxisIndex(axis_);
    const int end = x.CanonicalAxisIndex(end_axis_) + 1;
    Shape shape(x.shape().begin(), x.shape().begin() + first);
    shape.push_back(x.count(first, end));
    shape.insert(shape.end(), x.shape().begin() + end, x.shape().end());
    top[0]->Reshape(shape);
  }

 private:
  int axis_;
  int end_axis_;
};

}  // namespace

void Register(Registry& registry) { registry.Add<Flatten>("Flatten"); }

}  // namespace infer::layers::flatten
