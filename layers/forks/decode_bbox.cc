#include <algorithm>

#include "layers/common/box_deltas.hpp"
#include "layers/common/boxes.hpp"
#include "layers/common/builtin.hpp"

namespace infer::layers::decode_bbox {
namespace {

/// Cascade R-CNN's step from one stage to the next: moves each region of the second bottom by the
/// last four of its eight deltas in the first. The other four are for the background.
class DecodeBBox final : public Builtin {
 public:
  explicit DecodeBBox(const Params& layer) : coding_(layer) { layer.Ignore({"decode_bbox_param"}); }

  Arity arity() const override { return {.min_bottoms = 2}; }

  void Reshape(Bottoms bottom, Tops top) override {
    const int regions = bottom[1]->shape(0);
    if (bottom[0]->shape(0) != regions || bottom[0]->count(1) != 8 || bottom[1]->count(1) != 5) {
      throw Error(fmt::format(
          "it needs a row of 8 deltas for each row of 5 values, not the shapes {} and {}",
          Dimensions(bottom[0]->shape()), Dimensions(bottom[1]->shape())));
    }
    top[0]->Reshape(regions, 5, 1, 1);
  }

  void Forward_cpu(Bottoms bottom, Tops top) override {
    const float* deltas = bottom[0]->cpu_data();
    const float* row = bottom[1]->cpu_data();
    float* y = top[0]->mutable_cpu_data();
    for (int r = 0; r < top[0]->num(); ++r, deltas += 8, row += 5) {
      // The corners name pixels, and the last ones count towards the size.
      const Box box = Box{row[1], row[2], row[3], row[4]}
                          .Extended(1)
                          .Regressed(coding_.Decode(deltas + 4, 1))
                          .Extended(-1);
      y = std::ranges::copy(std::array{row[0], box.left, box.top, box.right, box.bottom}, y).out;
    }
  }

 private:
  DeltaCoding coding_;
};

}  // namespace

void Register(Registry& registry) { registry.Add<DecodeBBox>("DecodeBBox"); }

}  // namespace infer::layers::decode_bbox
