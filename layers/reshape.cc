#include <algorithm>

#include "layers/common/alias_layer.hpp"
#include "layers/common/fields.hpp"

namespace infer::layers::reshape {
namespace {

/// Replaces `num_axes` axes, from `axis` on, with `shape`. In it, 0 copies the bottom's axis at
/// that place, and one -1 takes what is left.
class ReshapeLayer final : public AliasLayer {
 public:
  explicit ReshapeLayer(const Params& layer) {
    const Params params = layer.block("reshape_param");
    const Params shape = params.block("shape");
    pattern_ = shape.list<int>("dim");
    for (const int length : pattern_) CheckAtLeast(shape, "dim", length, kInfer);
    if (std::ranges::count(pattern_, kInfer) > 1) shape.Fail("dim", "only one dim may be -1");
    axis_ = params.get("axis", 0);
    num_axes_ = ReadAtLeast(params, "num_axes", -1, -1);
  }

  void Reshape(Bottoms bottom, Tops top) override {
    const Blob& x = *bottom[0];
    // Here -1 is the place after the last axis, so that axes can be appended.
    const int first = axis_ >= 0 ? axis_ : x.num_axes() + axis_ + 1;
    if (first < 0 || first > x.num_axes() || num_axes_ > x.num_axes() - first) {
      throw Error(fmt::format("axis {} and num_axes {} do not fit the input's shape {}", axis_,
                              num_axes_, Dimensions(x.shape())));
    }
    const int end = num_axes_ == -1 ? x.num_axes() : first + num_axes_;

    Shape shape(x.shape().begin(), x.shape().begin() + first);
    for (const int length : pattern_) {
      shape.push_back(length == kCopy ? x.shape(static_cast<int>(shape.size())) : length);
    }
    shape.insert(shape.end(), x.shape().begin() + end, x.shape().end());

    const std::string asked = Dimensions(shape);
    if (const auto open = std::ranges::find(shape, kInfer); open != shape.end()) {
      *open = 1;
      *open = x.count() / std::max(1, internal::CheckedCount(shape));
    }
    if (internal::CheckedCount(shape) != x.count()) {
      throw Error(fmt::format("the input's {} values, of shape {}, do not fill the shape {}",
                              x.count(), Dimensions(x.shape()), asked));
    }
    top[0]->Reshape(shape);
  }

 private:
  static constexpr int kCopy = 0;
  static constexpr int kInfer = -1;

  Shape pattern_;
  int axis_;
  int num_axes_;
};

}  // namespace

void Register(Registry& registry) { registry.Add<ReshapeLayer>("Reshape"); }

}  // namespace infer::layers::reshape
