#include <algorithm>
#include <array>
#include <string>
#include <tuple>
#include <vector>

#include "layers/common/builtin.hpp"
#include "layers/common/fields.hpp"
#include "layers/common/pooling.hpp"
#include "layers/common/sliding.hpp"
#include "layers/common/volume_pooling.hpp"
#include "src/onnx/builder.hpp"
#include "src/plan/graph_builder.hpp"

namespace infer::layers::pooling {
namespace {

/// The maximum or the average of each window. A second top gets the index of each maximum within
/// its channel. A window that lies wholly outside the input gives 0. As in ECO's fork, the input
/// may have three spatial axes, and a field may be given once for each.
class Pooling final : public Lowered, public onnx::Exportable {
 public:
  explicit Pooling(const Params& layer) {
    const Params params = layer.block("pooling_param");
    kind_ = ReadPoolingKind(params);
    round_up_ = params.choice("round_mode", {"CEIL", "FLOOR"}, 0) == 0;
    if (const auto ceil_mode = params.find<bool>("ceil_mode")) {
      if (params.has("round_mode") && *ceil_mode != round_up_) {
        params.Fail("ceil_mode", R"("ceil_mode" contradicts "round_mode")");
      }
      round_up_ = *ceil_mode;
    }

    ReadField(params, "stride", "stride", 1, 1, &plan::Slide::stride);
    ReadField(params, "pad", "pad", 0, 0, &plan::Slide::pad);
    global_ = params.get("global_pooling", false);
    if (global_) {
      if (params.has("kernel_size") || params.has("kernel_h") || params.has("kernel_w") ||
          slides_ != Slides{}) {
        params.Fail("global_pooling", "global pooling takes no kernel, stride or pad");
      }
      return;
    }
    ReadField(params, "kernel_size", "kernel", 1, std::nullopt, &plan::Slide::kernel);
    if (std::ranges::any_of(slides_, [](const plan::Slide& s) { return s.pad >= s.kernel; }))
      params.Fail("pad", "the pad must be smaller than the kernel");
  }

  Arity arity() const override { return {.max_tops = kind_ == Kind::kMax ? 2 : 1}; }

  void SetUp(Bottoms /*bottom*/) override {
    if (global_) return;
    const plan::Window window = Window();
    internal::StateOf(*this).top_grid = {GridOf(window.y), GridOf(window.x)};
    one_more_ = fork() == CaffeFork::kDarknet2Caffe && (window.y.kernel - window.y.stride) % 2 == 1;
    if (one_more_) NoteFollowsFork();
  }

  void Reshape(Bottoms bottom, Tops top) override {
    Shape shape = bottom[0]->shape();
    has_mask_ = top.size() == 2;
    const std::size_t axes = axes_ > 0 ? axes_ : shape.size() == 5 && !has_mask_ ? 5 : 4;
    if (shape.size() != axes)
      throw Error(
          fmt::format("the input must have {} axes, but has shape {}", axes, Dimensions(shape)));
    if (axes == 5 && has_mask_) throw Error("pooling over three axes cannot give a mask");
    const auto slides = std::span(slides_).last(axes - 2);
    for (std::size_t i = 0; global_ && i < slides.size(); ++i) slides[i].kernel = shape[2 + i];
    for (std::size_t i = 0; i < slides.size(); ++i) {
      const plan::Slide& slide = slides[i];
      const int windows = internal::CheckedLength(
          std::int64_t{slide.PoolingPositions(shape[2 + i], round_up_)} + (one_more_ ? 1 : 0));
      shape[2 + i] = Padding(slide, axes).WithoutEmptyLast(slide, shape[2 + i], windows);
    }
    for (Blob* blob : top) blob->Reshape(shape);
  }

  void Forward_cpu(Bottoms bottom, Tops top) override {
    if (bottom[0]->num_axes() == 5)
      return VolumePooling{kind_, slides_}.Forward(*bottom[0], *top[0]);
    const plan::Window window = Window();
    const int width = bottom[0]->width();
    const float* plane = bottom[0]->cpu_data();
    float* out = top[0]->mutable_cpu_data();
    float* mask = has_mask_ ? top[1]->mutable_cpu_data() : nullptr;
    for (int p = 0; p < bottom[0]->count(0, 2); ++p, plane += bottom[0]->count(2)) {
      for (int y = 0; y < top[0]->height(); ++y) {
        const Cover rows(window.y, y, bottom[0]->height());
        for (int x = 0; x < top[0]->width(); ++x) {
          const auto [value, index] = Pool(kind_, plane, width, rows, Cover(window.x, x, width));
          *out++ = value;
          if (mask != nullptr) *mask++ = static_cast<float>(index);
        }
      }
    }
  }

  void Lower(Ops& ops, BottomTensors bottom, TopTensors top) const override {
    const Shape out = top[0].shape();
    top[0] = plan::Builder::Of(ops).Pool(bottom[0], Windows(out.size()), out);
    if (has_mask_) top[1] = plan::GraphBuilder::Of(ops).LocateMaxima(bottom[0], Window(), out);
  }

  void Export(onnx::Builder& onnx, BottomTensors bottom, TopTensors top) const override {
    if (!has_mask_) return Lower(onnx, bottom, top);
    std::tie(top[0], top[1]) = onnx.PoolWithMask(bottom[0], Windows(4), top[0].shape());
  }

 private:
  using Kind = plan::Pooling::Kind;
  using Slides = std::array<plan::Slide, 3>;  // Depth, height and width.

  plan::Window Window() const { return {slides_[1], slides_[2]}; }

  /// The window whose pads decide whether a last position of `slide` is dropped, for an input of so
  /// many axes.
  plan::Window Padding(const plan::Slide& slide, std::size_t axes) const {
    return axes == 5 ? plan::Window{slide} : Window();
  }

  plan::PoolingWindows Windows(std::size_t axes) const {
    plan::PoolingWindows windows{kind_, {}, {}};
    for (const plan::Slide& slide : std::span(slides_).last(axes - 2)) {
      windows.slides.push_back(slide);
      windows.overhangs.push_back(
          Padding(slide, axes).Overhang(slide, round_up_, one_more_ ? 1 : 0));
    }
    return windows;
  }

  /// Sets `member` of the slides from the field `name`, or from `stem`_h and `stem`_w.
  void ReadField(const Params& params, const std::string& name, const std::string& stem, int least,
                 std::optional<int> fallback, int plan::Slide::* member) {
    std::vector<int> values = params.list<int>(name);
    if (values.size() < 2 || params.has(stem + "_h") || params.has(stem + "_w")) {
      const auto [height, width] = ReadPair(params, name, stem, least, fallback);
      values = {height, width};
      if (!params.has(stem + "_h") && !params.has(stem + "_w")) {
        for (plan::Slide& slide : slides_) slide.*member = height;
        return;
      }
    }
    const std::size_t axes = 2 + values.size();
    if (values.size() > slides_.size() || (axes_ > 0 && axes != axes_)) {
      params.Fail(name, fmt::format(R"("{}" has {} values; give one, or one for each spatial axis)",
                                    name, values.size()));
    }
    axes_ = axes;
    const auto slides = std::span(slides_).last(values.size());
    for (std::size_t i = 0; i < values.size(); ++i)
      slides[i].*member = CheckAtLeast(params, name, values[i], least);
    if (values.size() == 2) slides_[0].*member = slides_[1].*member;  // Unused, but valid.
  }

  Kind kind_;
  Slides slides_;
  std::size_t axes_ = 0;  // Of the input, if the fields say.
  bool round_up_;
  bool global_;
  bool one_more_ = false;  // Row and column, as Darknet has where kernel minus stride is odd.
  bool has_mask_ = false;
};

}  // namespace

void Register(Registry& registry) { registry.Add<Pooling>("Pooling"); }

}  // namespace infer::layers::pooling
