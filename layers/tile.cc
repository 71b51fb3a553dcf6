#include <algorithm>
#include <cstdint>
#include <vector>

#include "layers/common/builtin.hpp"
#include "layers/common/fields.hpp"

namespace infer::layers::tile {
namespace {

/// Joins `tiles` copies of the bottom along one axis.
class Tile final : public Lowered {
 public:
  explicit Tile(const Params& layer) {
    const Params params = layer.block("tile_param");
    given_axis_ = params.get("axis", 1);
    tiles_ = ReadAtLeast(params, "tiles", 1);
  }

  void Reshape(Bottoms bottom, Tops top) override {
    axis_ = bottom[0]->CanonicalAxisIndex(given_axis_);
    Shape shape = bottom[0]->shape();
    shape[axis_] = internal::CheckedLength(std::int64_t{shape[axis_]} * tiles_);
    top[0]->Reshape(shape);
  }

  void Forward_cpu(Bottoms bottom, Tops top) override {
    const int size = bottom[0]->count(axis_);
    const float* x = bottom[0]->cpu_data();
    float* y = top[0]->mutable_cpu_data();
    for (int done = 0; done < bottom[0]->count(); done += size) {
      for (int t = 0; t < tiles_; ++t) y = std::copy_n(x + done, size, y);
    }
  }

  void Lower(Ops& ops, BottomTensors bottom, TopTensors top) const override {
    top[0] = plan::Builder::Of(ops).Repeat(bottom[0], axis_, tiles_);
  }

 private:
  int given_axis_;
  int tiles_;
  int axis_ = 0;
};

}  // namespace

void Register(Registry& registry) { registry.Add<Tile>("Tile"); }

}  // namespace infer::layers::tile
