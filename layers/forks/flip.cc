#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "layers/common/axis_split.hpp"
#include "layers/common/builtin.hpp"
#include "layers/common/fields.hpp"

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
    top[0] = plan::Builder::Of(ops).Reverse(bottom[0], axes_);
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
