#include <string>
#include <tuple>

#include "layers/common/fields.hpp"
#include "layers/common/unpooling.hpp"
#include "src/onnx/builder.hpp"

namespace infer::layers::unpool {
namespace {

/// DeconvNet's layer, which undoes a max pooling by its mask.
class Unpool final : public Lowered, public onnx::Exportable {
 public:
  explicit Unpool(const Params& layer) {
    const Params params = layer.block("unpooling_param");
    if (params.choice("unpool", {"MAX", "AVE", "TILE"}, 0) != 0)
      params.Fail("unpool", "only MAX unpooling is supported");
    std::tie(height_, width_) = ReadPair(params, "unpool_size", "unpool", 1, std::nullopt);
    // The mask alone says where each value goes.
    params.Ignore({"kernel_size", "kernel_h", "kernel_w", "stride", "stride_h", "stride_w", "pad",
                   "pad_h", "pad_w"});
  }

  Arity arity() const override { return {.min_bottoms = 2}; }

  void Reshape(Bottoms bottom, Tops top) override {
    RequireFourAxes(*bottom[0]);
    Unpooling::CheckMask(bottom);
    top[0]->Reshape(bottom[0]->num(), bottom[0]->channels(), height_, width_);
  }

  void Forward_cpu(Bottoms bottom, Tops top) override {
    Unpooling{Complain}.Forward(bottom, *top[0]);
  }

  void Lower(Ops& ops, BottomTensors bottom, TopTensors top) const override {
    top[0] = Unpooling{Complain}.Lower(ops, bottom, top[0].shape());
  }

  void Export(onnx::Builder& onnx, BottomTensors bottom, TopTensors top) const override {
    top[0] =
        Unpooling::Export(onnx, bottom, {onnx::Ints{height_}, onnx::Ints{width_}}, top[0].shape());
  }

 private:
  static std::string Complain(float index, int pixels) {
    return fmt::format(
        "the mask points at pixel {} of {}; make unpool_size that of the Pooling's input", index,
        pixels);
  }

  int height_;
  int width_;
};

}  // namespace

void Register(Registry& registry) {
  registry.Add<Unpool>("UNPOOLING");
  registry.Add<Unpool>("Unpooling");
}

}  // namespace infer::layers::unpool
