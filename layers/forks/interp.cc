#include <algorithm>
#include <cstdint>
#include <vector>

#include "layers/common/fields.hpp"
#include "layers/common/resampling.hpp"
#include "src/onnx/builder.hpp"
#include "src/plan/graph_builder.hpp"

namespace infer::layers::interp {
namespace {

/// DeepLab's and PSPNet's bilinear resizing, which keeps the corner pixels in coordinate. The size
/// comes from `height` and `width`, from `shrink_factor` and `zoom_factor`, or from a second
/// bottom. Negative pads crop the input first.
class Interp final : public Lowered, public onnx::Exportable {
 public:
  explicit Interp(const Params& layer) : params_(layer.block("interp_param")) {
    by_factor_ = params_.has("zoom_factor") || params_.has("shrink_factor");
    zoom_ = ReadAtLeast(params_, "zoom_factor", 1, 1);
    shrink_ = ReadAtLeast(params_, "shrink_factor", 1, 1);
    height_ = ReadAtLeast(params_, "height", 0, 0);
    width_ = ReadAtLeast(params_, "width", 0, 0);
    pad_begin_ = params_.get("pad_beg", 0);
    pad_end_ = params_.get("pad_end", 0);
    if (pad_begin_ > 0 || pad_end_ > 0)
      params_.Fail(pad_begin_ > 0 ? "pad_beg" : "pad_end", "a pad can only be negative, to crop");
  }

  Arity arity() const override { return {.max_bottoms = 2}; }

  void Reshape(Bottoms bottom, Tops top) override {
    const Blob& x = *bottom[0];
    RequireFourAxes(x);
    const int height = OutputLength(x.height(), bottom.size() == 2 ? bottom[1]->height() : height_);
    const int width = OutputLength(x.width(), bottom.size() == 2 ? bottom[1]->width() : width_);
    top[0]->Reshape(x.num(), x.channels(), height, width);
  }

  void Forward_cpu(Bottoms bottom, Tops top) override {
    ResamplePlanes(Tables(bottom[0]->shape(), top[0]->shape()), *bottom[0], *top[0]);
  }

  void Lower(Ops& ops, BottomTensors bottom, TopTensors top) const override {
    top[0] =
        plan::GraphBuilder::Of(ops).Resize(bottom[0], Tables(bottom[0].shape(), top[0].shape()));
  }

  void Export(onnx::Builder& onnx, BottomTensors bottom, TopTensors top) const override {
    const Shape& in = bottom[0].shape();
    const Shape offsets = {0, 0, -pad_begin_, -pad_begin_};
    const onnx::Value x =
        onnx.Use(onnx.Crop(bottom[0], offsets, {in[0], in[1], Cropped(in[2]), Cropped(in[3])}));
    const auto length = [&](int axis) -> onnx::Operand {
      if (by_factor_) return (Length(x, axis) - 1) / shrink_ * zoom_ + 1;
      if (bottom.size() == 2 && bottom[1].shape().size() == 4)
        return Length(onnx.Use(bottom[1]), axis);
      return onnx::Ints{top[0].shape()[axis]};
    };
    const onnx::Value sizes = onnx::Concat({Length(x, 0), Length(x, 1), length(2), length(3)});
    top[0] = onnx.Result(
        onnx::Op("Resize", {x, onnx::Value(), onnx::Value(), sizes},
                 {{"mode", "linear"}, {"coordinate_transformation_mode", "align_corners"}}),
        top[0].shape());
  }

 private:
  int Cropped(int input) const {
    const std::int64_t length = std::int64_t{input} + pad_begin_ + pad_end_;
    if (length < 1) throw Error(fmt::format("the pads leave nothing of {} pixels", input));
    return static_cast<int>(length);
  }

  int OutputLength(int input, int given) const {
    const std::int64_t gaps = Cropped(input) - 1;
    if (by_factor_) return internal::CheckedLength(gaps / shrink_ * zoom_ + 1);
    if (given < 1)
      params_.Fail("height", R"(it needs "height" and "width", a factor, or a second bottom)");
    return given;
  }

  plan::Resample Tables(const Shape& in, const Shape& out) const {
    return {Blends(in[2], out[2]), Blends(in[3], out[3])};
  }

  std::vector<plan::Blend> Blends(int input, int output) const {
    const int last = Cropped(input) - 1;
    const float step = output > 1 ? static_cast<float>(last) / static_cast<float>(output - 1) : 0;
    std::vector<plan::Blend> blends(output);
    for (int i = 0; i < output; ++i) {
      const float coordinate = step * static_cast<float>(i);
      const int first = static_cast<int>(std::min<double>(coordinate, last));
      blends[i] = {first - pad_begin_, first < last ? coordinate - static_cast<float>(first) : 0};
    }
    return blends;
  }

  Params params_;
  bool by_factor_;
  int zoom_;
  int shrink_;
  int height_;
  int width_;
  int pad_begin_;
  int pad_end_;
};

}  // namespace

void Register(Registry& registry) { registry.Add<Interp>("Interp"); }

}  // namespace infer::layers::interp
