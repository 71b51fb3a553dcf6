#include <cstdint>

#include "layers/common/fields.hpp"
#include "layers/common/permuting.hpp"

namespace infer::layers::reorg {
namespace {

/// YOLO v2's layer, which trades `stride` x `stride` pixels for as many times the channels. It is
/// Darknet's shuffle, and not space-to-depth: it reads the input's memory as if that had the
/// output's pixels. With `reverse` it is an ordinary depth-to-space.
class Reorg final : public Permuting {
 public:
  explicit Reorg(const Params& layer)
      : stride_(ReadAtLeast(layer.block("reorg_param"), "stride", 1)),
        reverse_(layer.block("reorg_param").get("reverse", false)) {}

  void Reshape(Bottoms bottom, Tops top) override {
    const Blob& x = *bottom[0];
    RequireFourAxes(x);
    const int s = stride_;
    const int block = internal::CheckedLength(std::int64_t{s} * s);
    if (x.channels() % block != 0 || (!reverse_ && (x.height() % s != 0 || x.width() % s != 0))) {
      throw Error(fmt::format(
          "a stride of {} needs a multiple of {} channels{}, but the input has shape {}", s, block,
          reverse_ ? "" : " and has to divide the height and the width", Dimensions(x.shape())));
    }
    const int channels = x.channels() / block;
    const auto times = [](int length, int factor) {
      return internal::CheckedLength(std::int64_t{length} * factor);
    };
    if (reverse_) {
      Arrange({x.num(), s, s, channels, x.height(), x.width()}, {0, 3, 4, 1, 5, 2});
      top[0]->Reshape(x.num(), channels, times(x.height(), s), times(x.width(), s));
    } else {
      Arrange({x.num(), channels, x.height(), s, x.width(), s}, {0, 3, 5, 1, 2, 4});
      top[0]->Reshape(x.num(), times(x.channels(), block), x.height() / s, x.width() / s);
    }
  }

 private:
  int stride_;
  bool reverse_;
};

}  // namespace

void Register(Registry& registry) { registry.Add<Reorg>("Reorg"); }

}  // namespace infer::layers::reorg
