#include <string>
#include <utility>
#include <vector>

#include "layers/common/normalizing.hpp"

namespace infer::layers::normalize {
namespace {

/// Two forks' layer, told apart by their blocks.
/// - SSD's, with `norm_param`, divides each picture, or each pixel, by its Euclidean length, and
/// then
///   scales it by its weights.
/// - That of caffe-windows, with `normalize_param`, divides each pixel by its L2 or L1 length,
/// which a
///   second top gets. It has no weights, and its tops have four axes.
class Normalize final : public Lowered {
 public:
  explicit Normalize(const Params& layer)
      : params_(layer.block("norm_param")),
        is_bare_(!layer.has("norm_param") && !layer.has("normalize_param")),
        weightless_(layer.has("normalize_param")),
        whole_picture_(params_.get("across_spatial", true)),
        shared_(params_.get("channel_shared", true)),
        eps_(params_.get("eps", 1e-10F)) {
    ReserveFillers(params_, {"scale_filler"});
    if (weightless_ && layer.has("norm_param"))
      layer.Fail("norm_param", R"("norm_param" and "normalize_param" cannot be combined)");
    const Params other = layer.block("normalize_param");
    other.Ignore({"fix_gradient", "bp_norm"});
    const auto type = other.get<std::string>("normalize_type", "L2");
    if (type != "L1" && type != "L2")
      other.Fail("normalize_type",
                 fmt::format(R"("normalize_type" must be "L1" or "L2", not "{}")", type));
    manhattan_ = type == "L1";
  }

  Arity arity() const override { return {.max_tops = weightless_ || is_bare_ ? 2 : 1}; }

  LayerTraits traits() const override {
    return {.form = LoweredIf(!manhattan_ && top_names().size() == 1)};
  }

  void SetUp(Bottoms bottom) override {
    if (is_bare_ && fork() == CaffeFork::kCaffeWindows) {
      weightless_ = true;
      NoteFollowsFork();
    }
    if (weightless_) {
      whole_picture_ = false;
      eps_ = 1e-6F;
      return;
    }
    if (top_names().size() > 1) throw Error(R"(it takes 1 "top", but has 2)");
    AddWeight(shared_ ? Shape{} : Shape{bottom[0]->shape(1)}, params_.block("scale_filler"), 1);
  }

  void Reshape(Bottoms bottom, Tops top) override {
    const Blob& x = *bottom[0];
    if (const int channels = x.shape(1); !shared_ && channels != weight(0).count()) {
      throw Error(fmt::format("the input has {} channels, but there are scales for {}", channels,
                              weight(0).count()));
    }
    axes_ = {1, whole_picture_ ? x.num_axes() : 2};
    if (!weightless_) return top[0]->ReshapeLike(x);
    top[0]->Reshape(x.num(), x.channels(), x.height(), x.width());
    if (top.size() == 2) top[1]->Reshape(x.num(), 1, x.height(), x.width());
  }

  void Forward_cpu(Bottoms bottom, Tops top) override {
    DivideByLength(*bottom[0], axes_, eps_, *top[0], manhattan_,
                   top.size() == 2 ? top[1]->mutable_cpu_data() : nullptr);
    if (weightless_) return;
    float* y = top[0]->mutable_cpu_data();
    const float* scales = weight(0).cpu_data();
    AxisSplit::Of(*top[0], 1).ForEach([&](int i, int channel) {
      y[i] *= scales[shared_ ? 0 : channel];
    });
  }

  void Lower(Ops& ops, BottomTensors bottom, TopTensors top) const override {
    auto& plan = plan::Builder::Of(ops);
    top[0] = plan.PerChannel(bottom[0], axes_, plan::Normalize{eps_}).Reshaped(top[0].shape());
    if (weightless_) return;
    const std::span scales = weight(0).cpu_span();
    plan::Affine scale{{scales.begin(), scales.end()}, std::vector<float>(scales.size())};
    top[0] =
        shared_ ? ops.Linear(top[0], scales[0]) : plan.PerChannel(top[0], {}, std::move(scale));
  }

 private:
  Params params_;
  bool is_bare_;
  bool weightless_;
  bool whole_picture_;
  bool shared_;
  float eps_;
  bool manhattan_;
  plan::Axes axes_;
};

}  // namespace

void Register(Registry& registry) { registry.Add<Normalize>("Normalize"); }

}  // namespace infer::layers::normalize
