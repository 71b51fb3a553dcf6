#include <string>
#include <tuple>
#include <utility>

#include "layers/common/builtin.hpp"
#include "layers/common/fields.hpp"
#include "layers/common/pooling.hpp"

namespace infer::layers::pooling {
namespace {

/// Height and width, from the field `name` or from `stem`_h and `stem`_w.
std::pair<int, int> ReadPair(const Params& params, const std::string& name, const std::string& stem,
                             int least, std::optional<int> fallback) {
  if (!params.has(stem + "_h") && !params.has(stem + "_w")) {
    const int both = ReadAtLeast(params, name, least, fallback);
    return {both, both};
  }
  if (params.has(name)) {
    params.Fail(name, fmt::format(R"(give "{}" or "{}_h" and "{}_w", not both)", name, stem, stem));
  }
  // Caffe gives pad_h and pad_w a default, but not the others.
  if (least > 0) fallback.reset();
  return {ReadAtLeast(params, stem + "_h", least, fallback),
          ReadAtLeast(params, stem + "_w", least, fallback)};
}

/// The maximum or the average of each window. A second top gets the index of each maximum within
/// its channel. A window that lies wholly outside the input gives 0.
class Pooling final : public Lowered {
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

    auto& [y, x] = window_;
    std::tie(y.stride, x.stride) = ReadPair(params, "stride", "stride", 1, 1);
    std::tie(y.pad, x.pad) = ReadPair(params, "pad", "pad", 0, 0);
    global_ = params.get("global_pooling", false);
    if (global_) {
      if (params.has("kernel_size") || params.has("kernel_h") || params.has("kernel_w") ||
          y != plan::Slide{} || x != plan::Slide{}) {
        params.Fail("global_pooling", "global pooling takes no kernel, stride or pad");
      }
      return;
    }
    std::tie(y.kernel, x.kernel) = ReadPair(params, "kernel_size", "kernel", 1, std::nullopt);
    if (y.pad >= y.kernel || x.pad >= x.kernel) {
      params.Fail("pad", "the pad must be smaller than the kernel");
    }
  }

  Arity arity() const override { return {.max_tops = kind_ == Kind::kMax ? 2 : 1}; }

  void Reshape(Bottoms bottom, Tops top) override {
    const Blob& in = *bottom[0];
    RequireFourAxes(in);
    if (global_) window_ = {{.kernel = in.height()}, {.kernel = in.width()}};
    has_mask_ = top.size() == 2;
    for (Blob* blob : top) {
      blob->Reshape(in.num(), in.channels(),
                    window_.PoolingPositions(window_.y, in.height(), round_up_),
                    window_.PoolingPositions(window_.x, in.width(), round_up_));
    }
  }

  void Forward_cpu(Bottoms bottom, Tops top) override {
    const int width = bottom[0]->width();
    const float* plane = bottom[0]->cpu_data();
    float* out = top[0]->mutable_cpu_data();
    float* mask = has_mask_ ? top[1]->mutable_cpu_data() : nullptr;
    for (int p = 0; p < bottom[0]->count(0, 2); ++p, plane += bottom[0]->count(2)) {
      for (int y = 0; y < top[0]->height(); ++y) {
        const Cover rows(window_.y, y, bottom[0]->height());
        for (int x = 0; x < top[0]->width(); ++x) {
          const auto [value, index] = Pool(kind_, plane, width, rows, Cover(window_.x, x, width));
          *out++ = value;
          if (mask != nullptr) *mask++ = static_cast<float>(index);
        }
      }
    }
  }

  void Lower(Ops& ops, BottomTensors bottom, TopTensors top) const override {
    const auto& [y, x] = window_;
    const PoolingOptions options{
        {y.kernel, x.kernel}, {y.stride, x.stride}, {y.pad, x.pad}, round_up_};
    top[0] =
        kind_ == Kind::kMax ? ops.MaxPool(bottom[0], options) : ops.AveragePool(bottom[0], options);
    if (has_mask_) top[1] = plan::Builder::Of(ops).LocateMaxima(bottom[0], window_, top[1].shape());
  }

 private:
  using Kind = plan::Pooling::Kind;

  Kind kind_;
  plan::Window window_;
  bool round_up_;
  bool global_;
  bool has_mask_ = false;
};

}  // namespace

void Register(Registry& registry) { registry.Add<Pooling>("Pooling"); }

}  // namespace infer::layers::pooling
