#include <cstdint>
#include <vector>

#include "layers/common/axis_split.hpp"
#include "layers/common/builtin.hpp"
#include "layers/common/fields.hpp"
#include "layers/common/sliding.hpp"
#include "src/onnx/builder.hpp"

namespace infer::layers::im2col {
namespace {

/// Gives each tap of a convolution's kernel a channel of its own, for each channel of the input. It
/// holds what lies under that tap at each position of the kernel.
class Im2col final : public Builtin, public onnx::Exportable {
 public:
  explicit Im2col(const Params& layer) : params_(layer.block("convolution_param")) {
    params_.Ignore(
        {"force_nd_im2col", "num_output", "group", "bias_term", "weight_filler", "bias_filler"});
    ReserveSlides(params_);
    axis_ = params_.get("axis", 1);
  }

  void SetUp(Bottoms bottom) override {
    axis_ = bottom[0]->CanonicalAxisIndex(axis_);
    slides_ = ReadSlides(params_, bottom[0]->num_axes() - axis_ - 1);
  }

  void Reshape(Bottoms bottom, Tops top) override {
    Shape shape = bottom[0]->shape();
    if (const auto axes = axis_ + 1 + slides_.size(); shape.size() != axes) {
      throw Error(
          fmt::format("the input must have {} axes, but has shape {}", axes, Dimensions(shape)));
    }
    auto length = shape.begin() + axis_ + 1;
    for (const plan::Slide& slide : slides_) {
      const std::int64_t positions = slide.Positions(*length);
      if (positions < 1) {
        throw Error(
            fmt::format("a kernel that spans {} leaves no output from {} pixels with pad {}",
                        slide.reach(), *length, slide.pad));
      }
      *length++ = internal::CheckedLength(positions);
      shape[axis_] = internal::CheckedLength(std::int64_t{shape[axis_]} * slide.kernel);
    }
    top[0]->Reshape(shape);
  }

  void Forward_cpu(Bottoms bottom, Tops top) override {
    if (top[0]->count() == 0) return;
    const auto in = AxisSplit::Of(*bottom[0], 0, axis_ + 1);
    const AxisSplit out{in.middle, top[0]->shape(axis_) / bottom[0]->shape(axis_),
                        top[0]->count(axis_ + 1)};
    const float* x = bottom[0]->cpu_data();
    float* y = top[0]->mutable_cpu_data();
    const auto pixels = std::span(bottom[0]->shape()).subspan(axis_ + 1);
    const auto positions = std::span(top[0]->shape()).subspan(axis_ + 1);
    std::vector<int> sources(out.inner);
    for (int tap = 0; tap < out.middle; ++tap) {
      for (int p = 0; p < out.inner; ++p)
        sources[p] = PixelUnder(slides_, tap, p, positions, pixels);
      for (int plane = 0; plane < out.outer; ++plane) {
        for (int p = 0; p < out.inner; ++p) {
          y[out.index(plane, tap, p)] = sources[p] < 0 ? 0 : x[in.index(0, plane, sources[p])];
        }
      }
    }
  }

  void Export(onnx::Builder& onnx, BottomTensors bottom, TopTensors top) const override {
    if (axis_ != 1 || slides_.size() > 3)
      throw plan::NoSuchForm("it needs the channels on axis 1, and at most three more");
    // A convolution in which each filter picks one tap of one channel.
    const int channels = bottom[0].shape()[1];
    const int taps = top[0].shape()[1] / channels;
    Shape shape = {channels * taps, 1};
    for (const plan::Slide& slide : slides_) shape.push_back(slide.kernel);
    Blob picks(shape);
    float* weights = picks.mutable_cpu_data();
    for (int filter = 0; filter < shape[0]; ++filter) weights[filter * taps + filter % taps] = 1;
    top[0] = onnx.Convolve(bottom[0], {slides_, &picks, nullptr, channels}, top[0].shape());
  }

 private:
  Params params_;
  int axis_ = 0;
  std::vector<plan::Slide> slides_;  // One for each spatial axis.
};

}  // namespace

void Register(Registry& registry) { registry.Add<Im2col>("Im2col"); }

}  // namespace infer::layers::im2col
