#include <vector>

#include "layers/common/cropping.hpp"
#include "layers/common/fields.hpp"

namespace infer::layers::crop {
namespace {

/// Cuts the first bottom down to the second's shape on `axis` and after. The cut starts at
/// `offset`: one for each of those axes, one for all, or 0. HED's has no parameters, and aligns its
/// bottoms.
class Crop final : public Cropping {
 public:
  explicit Crop(const Params& layer) : is_bare_(!layer.has("crop_param")) {
    const Params params = layer.block("crop_param");
    axis_ = params.get("axis", 2);
    offsets_ = params.list<int>("offset");
    for (const int offset : offsets_) CheckAtLeast(params, "offset", offset, 0);
    if (offsets_.empty()) offsets_ = {0};
  }

  Arity arity() const override { return {.min_bottoms = 2}; }

  void SetUp(Bottoms bottom) override {
    if (!is_bare_ || fork() != CaffeFork::kHed) return;
    offsets_ = AligningOffsets(bottom);
    if (offsets_ != std::vector{0, 0}) NoteFollowsFork();
  }

  void Reshape(Bottoms bottom, Tops top) override {
    CutLikeSecond(bottom, bottom[0]->CanonicalAxisIndex(axis_), offsets_, *top[0]);
  }

 private:
  bool is_bare_;
  int axis_;
  std::vector<int> offsets_;
};

}  // namespace

void Register(Registry& registry) { registry.Add<Crop>("Crop"); }

}  // namespace infer::layers::crop
