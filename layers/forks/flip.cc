#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "layers/common/axis_split.hpp"
#include "layers/common/fields.hpp"
#include "layers/common/resampling.hpp"

namespace infer::layers::flip {
namespace {

/// Mirrors some axes: the height and the width for the Flip of face recognition, or any one for the
/// Reverse that CTPN runs its sequences backwards with.
class Flip final : public Lowered {
 public:
  Flip(std::vector<int> axes, bool needs_four) : axes_(std::move(axes)), needs_four_(needs_four) {}

  void Reshape(Bottoms bottom, Tops top) override {
    if (needs_four_) RequireFourAxes(*bottom[0]);
    for (const int axis : axes_) bottom[0]->CanonicalAxisIndex(axis);
    top[0]->ReshapeLike(*bottom[0]);
  }

  void Forward_cpu(Bottoms bottom, Tops top) override {
    float* y = top[0]->mutable_cpu_data();
    std::ranges::copy(bottom[0]->cpu_span(), y);
    for (const int axis : axes_) {
      const auto blob = AxisSplit::Of(*top[0], axis);
      for (int o = 0; o < blob.outer; ++o) {
        for (int low = 0, high = blob.middle - 1; low < high; ++low, --high) {
          float* first = y + blob.index(o, low, 0);
          std::swap_ranges(first, first + blob.inner, y + blob.index(o, high, 0));
        }
      }
    }
  }

  void Lower(Ops& ops, BottomTensors bottom, TopTensors top) const override {
    auto& plan = plan::Builder::Of(ops);
    const Shape& shape = bottom[0].shape();
    const auto picks = [&](int axis) {
      const int length = shape[axis];
      return std::ranges::count(axes_, axis) > 0 ? Picks(length, length - 1, -1) : Picks(length);
    };
    if (shape.size() == 4 && std::ranges::all_of(axes_, [](int axis) { return axis >= 2; })) {
      top[0] = plan.Resize(bottom[0], {picks(2), picks(3)});
      return;
    }
    // The axis becomes the rows of pictures one pixel wide, whose channels are the axes after it.
    const int axis = axes_[0];
    const int outer = internal::CheckedCount(std::span(shape).first(axis));
    const int inner = internal::CheckedCount(std::span(shape).subspan(axis + 1));
    const Tensor rows = plan.Clips(bottom[0].Reshaped({outer * shape[axis], inner, 1, 1}), outer);
    const Tensor mirrored =
        plan.Resize(rows.Reshaped({outer, inner, shape[axis], 1}), {picks(axis), Picks(1)});
    top[0] = plan.Frames(mirrored.Reshaped(rows.shape())).Reshaped(shape);
  }

 private:
  std::vector<int> axes_;
  bool needs_four_;
};

}  // namespace

void Register(Registry& registry) {
  registry.factories["Flip"] = [](const Params& layer) {
    const Params params = layer.block("flip_param");
    std::vector<int> axes;
    if (params.get("flip_height", false)) axes.push_back(2);
    if (params.get("flip_width", true)) axes.push_back(3);
    return std::make_unique<Flip>(axes, /*needs_four=*/true);
  };
  registry.factories["Reverse"] = [](const Params& layer) {
    const int axis = ReadAtLeast(layer.block("reverse_param"), "axis", 0, 0);
    return std::make_unique<Flip>(std::vector{axis}, /*needs_four=*/false);
  };
}

}  // namespace infer::layers::flip
