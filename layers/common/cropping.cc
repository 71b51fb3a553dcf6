#include "layers/common/cropping.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace infer::layers {

void Cropping::CutTo(const Blob& bottom, const Shape& shape, std::vector<int> offsets, Blob& top) {
  for (int axis = 0; axis < bottom.num_axes(); ++axis) {
    if (shape[axis] <= bottom.shape(axis) - offsets[axis]) continue;
    throw Error(fmt::format("cannot cut {} at offset {} from axis {} of shape {}", shape[axis],
                            offsets[axis], axis, Dimensions(bottom.shape())));
  }
  offsets_ = std::move(offsets);
  if (shape.size() == 4)
    internal::StateOf(*this).top_grid = {{{1.0 * offsets_[2]}, {1.0 * offsets_[3]}}};
  top.Reshape(shape);
}

void Cropping::CutLikeSecond(Bottoms bottom, int first, const std::vector<int>& offsets,
                             Blob& top) {
  const Blob& x = *bottom[0];
  if (offsets.size() > 1 && std::ssize(offsets) != x.num_axes() - first) {
    throw Error(fmt::format("there are {} offsets for {} axes; give one, or one each",
                            offsets.size(), x.num_axes() - first));
  }
  Shape shape = x.shape();
  std::vector<int> all(shape.size());
  for (int axis = first; axis < x.num_axes(); ++axis) {
    all[axis] = offsets[(axis - first) % offsets.size()];
    shape[axis] = bottom[1]->shape(axis);
  }
  CutTo(x, shape, std::move(all), top);
}

std::vector<int> Cropping::AligningOffsets(Bottoms bottom) const {
  constexpr double kRounding = 1e-6;
  for (const Blob* blob : bottom) RequireFourAxes(*blob);
  const auto& grids = internal::StateOf(*this).bottom_grids;
  if (grids[0].origin != grids[1].origin) {
    throw Error(
        "its bottoms cannot be aligned: they do not come from one blob through convolutions, "
        "poolings, crops and layers that keep the size");
  }
  std::vector<int> offsets;
  for (int axis = 0; axis < 2; ++axis) {
    const auto [offset, step] = grids[0].axes[axis].Inverse().Then(grids[1].axes[axis]);
    if (!(std::abs(step - 1) < kRounding))
      throw Error(fmt::format(
          "its bottoms cannot be aligned: their scales differ by a factor of {:g}", step));
    const double whole = std::round(offset);
    if (!(std::abs(offset - whole) < kRounding) || whole < 0 ||
        whole > bottom[0]->shape(2 + axis)) {
      throw Error(
          fmt::format("aligning its bottoms takes an offset of {:g} on axis {}, which is no pixel "
                      "of shape {}",
                      offset, 2 + axis, Dimensions(bottom[0]->shape())));
    }
    offsets.push_back(static_cast<int>(whole));
  }
  return offsets;
}

void Cropping::Forward_cpu(Bottoms bottom, Tops top) {
  const Shape& from = bottom[0]->shape();
  const Shape& to = top[0]->shape();
  const int run = to.empty() ? 1 : to.back();
  const float* x = bottom[0]->cpu_data();
  float* y = top[0]->mutable_cpu_data();
  for (int row = 0; row < top[0]->count(); row += run) {
    int source = 0;
    for (int axis = top[0]->num_axes() - 1, rest = row, step = 1; axis >= 0; --axis) {
      source += (rest % to[axis] + offsets_[axis]) * step;
      rest /= to[axis];
      step *= from[axis];
    }
    std::copy_n(x + source, run, y + row);
  }
}

void Cropping::Lower(Ops& ops, BottomTensors bottom, TopTensors top) const {
  top[0] = plan::Builder::Of(ops).Crop(bottom[0], offsets_, top[0].shape());
}

}  // namespace infer::layers
