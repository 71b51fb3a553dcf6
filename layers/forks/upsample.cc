#include <cstdint>
#include <string>
#include <vector>

#include "layers/common/fields.hpp"
#include "layers/common/resampling.hpp"
#include "layers/common/unpooling.hpp"
#include "src/onnx/builder.hpp"

namespace infer::layers::upsample {
namespace {

/// How one axis grows.
struct Growth {
  int size;  // 0 if the scale decides.
  int scale;
  bool trim;

  Growth(const Params& params, const std::string& axis)
      : size(ReadAtLeast(params, "upsample_" + axis, 0, 0)),
        scale(ReadAtLeast(params, "scale_" + axis, 1, ReadAtLeast(params, "scale", 1, 2))),
        trim(params.get("pad_out_" + axis, false)) {}

  int From(int length) const {
    return size > 0 ? size : internal::CheckedLength(std::int64_t{length} * scale - (trim ? 1 : 0));
  }

  onnx::Operand From(onnx::Value length) const {
    return size > 0 ? onnx::Operand(onnx::Ints{size}) : length * scale - (trim ? 1 : 0);
  }
};

/// With a Pooling's mask for a second bottom, this is SegNet's layer: it puts each value back where
/// the maximum was, among zeros. Without, it is that of YOLO's ports, which repeats pixels.
class Upsample final : public Lowered, public onnx::Exportable {
 public:
  explicit Upsample(const Params& layer)
      : down_(layer.block("upsample_param"), "h"), across_(layer.block("upsample_param"), "w") {}

  Arity arity() const override { return {.max_bottoms = 2}; }

  void Reshape(Bottoms bottom, Tops top) override {
    const Blob& x = *bottom[0];
    RequireFourAxes(x);
    has_mask_ = bottom.size() == 2;
    if (has_mask_) Unpooling::CheckMask(bottom);
    top[0]->Reshape(x.num(), x.channels(), down_.From(x.height()), across_.From(x.width()));
    if (!has_mask_ && (down_.size > 0 || across_.size > 0))
      throw Error(R"(without a mask, the size must come from "scale")");
  }

  void Forward_cpu(Bottoms bottom, Tops top) override {
    if (!has_mask_) return ResamplePlanes(Tables(top[0]->shape()), *bottom[0], *top[0]);
    Unpooling{Complain}.Forward(bottom, *top[0]);
  }

  void Lower(Ops& ops, BottomTensors bottom, TopTensors top) const override {
    top[0] = has_mask_ ? Unpooling{Complain}.Lower(ops, bottom, top[0].shape())
                       : plan::GraphBuilder::Of(ops).Resize(bottom[0], Tables(top[0].shape()));
  }

  void Export(onnx::Builder& onnx, BottomTensors bottom, TopTensors top) const override {
    const onnx::Value x = onnx.Use(bottom[0]);
    const Shape out = top[0].shape();
    if (has_mask_) {
      top[0] = Unpooling::Export(onnx, bottom,
                                 {down_.From(Length(x, 2)), across_.From(Length(x, 3))}, out);
      return;
    }
    const auto scales = onnx::Initializer::Of(
        {4}, {1, 1, static_cast<float>(down_.scale), static_cast<float>(across_.scale)});
    onnx::Value y = onnx::Op("Resize", {x, onnx::Value(), scales},
                             {{"mode", "nearest"},
                              {"nearest_mode", "floor"},
                              {"coordinate_transformation_mode", "asymmetric"}});
    if (down_.trim) y = Part(y, 2, 0, -1);
    if (across_.trim) y = Part(y, 3, 0, -1);
    top[0] = onnx.Result(y, out);
  }

 private:
  static std::string Complain(float index, int pixels) {
    return fmt::format(
        "the mask points at pixel {} of {}; make the size that of the Pooling's input, with "
        "upsample_h and upsample_w",
        index, pixels);
  }

  plan::Resample Tables(const Shape& out) const {
    return {Repeats(out[2], down_.scale), Repeats(out[3], across_.scale)};
  }

  static std::vector<plan::Blend> Repeats(int output, int scale) {
    std::vector<plan::Blend> blends(output);
    for (int i = 0; i < output; ++i) blends[i].first = i / scale;
    return blends;
  }

  Growth down_;
  Growth across_;
  bool has_mask_ = false;
};

}  // namespace

void Register(Registry& registry) { registry.Add<Upsample>("Upsample"); }

}  // namespace infer::layers::upsample
