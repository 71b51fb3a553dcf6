#include "layers/common/fields.hpp"
#include "layers/common/pooling.hpp"
#include "layers/common/volume_pooling.hpp"

namespace infer::layers::pooling_3d {
namespace {

/// C3D's pooling over time, height and width. Unlike Caffe's, it keeps a last window that starts in
/// the padding.
class Pooling3d final : public Lowered {
 public:
  explicit Pooling3d(const Params& layer) {
    const Params params = layer.block("pooling3d_param");
    pooling_ = {ReadPoolingKind(params), ReadVideoSlides(params, /*pads_time=*/false)};
    if (pooling_.slides[1].pad > 0 && pooling_.kind == plan::Pooling::Kind::kMax)
      params.Fail("pad", "only AVE pooling can have a pad");
    if (pooling_.slides[1].pad >= pooling_.slides[1].kernel)
      params.Fail("pad", "the pad must be smaller than the kernel");
  }

  void Reshape(Bottoms bottom, Tops top) override {
    Shape shape = bottom[0]->shape();
    if (shape.size() != 5)
      throw Error("the input must have 5 axes, but has shape " + Dimensions(shape));
    for (int axis = 0; axis < 3; ++axis)
      shape[2 + axis] = pooling_.slides[axis].PoolingPositions(shape[2 + axis], /*round_up=*/true);
    top[0]->Reshape(shape);
  }

  void Forward_cpu(Bottoms bottom, Tops top) override { pooling_.Forward(*bottom[0], *top[0]); }

  void Lower(Ops& ops, BottomTensors bottom, TopTensors top) const override {
    plan::PoolingWindows windows{
        pooling_.kind, {pooling_.slides.begin(), pooling_.slides.end()}, {}};
    for (const plan::Slide& slide : windows.slides)
      windows.overhangs.push_back(plan::Window().Overhang(slide, true));
    top[0] = plan::Builder::Of(ops).Pool(bottom[0], windows, top[0].shape());
  }

 private:
  VolumePooling pooling_{};
};

}  // namespace

void Register(Registry& registry) { registry.Add<Pooling3d>("Pooling3D"); }

}  // namespace infer::layers::pooling_3d
