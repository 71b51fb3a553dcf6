#include <algorithm>
#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

#include "layers/common/builtin.hpp"
#include "layers/common/fields.hpp"
#include "layers/common/pooling.hpp"

namespace infer::layers::spp {
namespace {

/// Spatial pyramid pooling. Level l pools each channel into 2^l by 2^l bins, whatever the input's
/// size. The top has the levels one after another, each of them flattened.
class Spp final : public Lowered {
 public:
  explicit Spp(const Params& layer) {
    const Params params = layer.block("spp_param");
    height_ = ReadAtLeast(params, "pyramid_height", 1);
    kind_ = ReadPoolingKind(params);
  }

  void Reshape(Bottoms bottom, Tops top) override {
    const Blob& x = *bottom[0];
    RequireFourAxes(x);
    levels_.clear();
    int all_bins = 0;
    for (int bins = 1; std::ssize(levels_) < height_; bins *= 2) {
      levels_.push_back({bins, {Divide(x.height(), bins), Divide(x.width(), bins)}});
      all_bins = internal::CheckedLength(all_bins + std::int64_t{bins} * bins);
    }
    const int length = internal::CheckedLength(std::int64_t{all_bins} * x.channels());
    top[0]->Reshape(height_ == 1 ? Shape{x.num(), length, 1, 1} : Shape{x.num(), length});
  }

  void Forward_cpu(Bottoms bottom, Tops top) override {
    const Blob& x = *bottom[0];
    float* y = top[0]->mutable_cpu_data();
    for (std::ptrdiff_t n = 0; n < x.num(); ++n) {
      for (const auto& [bins, window] : levels_) {
        const float* plane = x.cpu_data() + n * x.count(1);
        for (int c = 0; c < x.channels(); ++c, plane += x.count(2)) {
          for (int bin = 0; bin < bins * bins; ++bin) {
            const Cover rows(window.y, bin / bins, x.height());
            const Cover columns(window.x, bin % bins, x.width());
            *y++ = Pool(kind_, plane, x.width(), rows, columns).first;
          }
        }
      }
    }
  }

  void Lower(Ops& ops, BottomTensors bottom, TopTensors top) const override {
    auto& plan = plan::Builder::Of(ops);
    const int num = bottom[0].shape()[0];
    const int channels = bottom[0].shape()[1];
    std::vector<Tensor> parts;
    parts.reserve(levels_.size());
    for (const auto& [bins, window] : levels_) {
      parts.push_back(plan.Pool(bottom[0],
                                {kind_, {window.y, window.x}, {window.y.pad, window.x.pad}},
                                {num, channels, bins, bins})
                          .Reshaped({num, channels * bins * bins}));
    }
    top[0] = ops.Concat(parts, 1).Reshaped(top[0].shape());
  }

 private:
  using Kind = plan::Pooling::Kind;

  struct Level {
    int bins;  // Along each axis.
    plan::Window window;
  };

  /// Bins of one size that cover `length` pixels, with padding on both sides for the excess.
  static plan::Slide Divide(std::int64_t length, int bins) {
    const auto size = static_cast<int>((length + bins - 1) / bins);
    const auto pad = static_cast<int>((std::int64_t{size} * bins - length + 1) / 2);
    if (pad >= size) {
      throw Error(fmt::format(R"({} pixels cannot be divided into {} bins, as one would hold only )"
                              R"(padding; lower "pyramid_height" or change the input's size)",
                              length, bins));
    }
    return {.kernel = size, .stride = size, .pad = pad};
  }

  int height_;
  Kind kind_;
  std::vector<Level> levels_;
};

}  // namespace

void Register(Registry& registry) { registry.Add<Spp>("SPP"); }

}  // namespace infer::layers::spp
