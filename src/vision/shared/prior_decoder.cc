// An SSD without its PriorBox and DetectionOutput layers, such as UltraFace: a list of offsets and
// one of probabilities. The priors come by level, row, column and size.

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <utility>

#include "src/vision/shared/box_decoder.hpp"
#include "src/vision/shared/net_form.hpp"

namespace infer::vision {
namespace {

int Cells(int pixels, int stride) { return (pixels - 1) / stride + 1; }

class PriorDecoder final : public BoxDecoder {
 public:
  PriorDecoder(const Net& net, std::vector<std::string> blobs, BoxDecoding decoding)
      : decoding_(std::move(decoding)) {
    const Blob& input = PictureInput(net);
    const std::int64_t priors = CountPriors({input.height(), input.width()});
    const auto count = [&](std::size_t i) { return net.blob_by_name(blobs[i])->count(); };
    // With 4 classes the shapes are alike, and then only the names tell.
    const auto names_scores = [&](std::size_t i) {
      return std::ranges::any_of(std::array{"score", "conf", "prob"}, [&](const char* word) {
        return blobs[i].find(word) != std::string::npos;
      });
    };
    if (blobs.size() == 2 && (count(0) != 4 * priors || (count(1) == count(0) && names_scores(0))))
      std::swap(blobs[0], blobs[1]);
    if (blobs.size() != 2 || count(0) != 4 * priors || count(1) % priors != 0 ||
        count(1) / priors < 2) {
      FailToDecode(net, blobs, "decoding with priors",
                   fmt::format("two outputs, with 4 offsets and with 2 or more scores for each of "
                               "the {} priors that the levels give",
                               priors));
    }
    form_ = {.name = "priors", .blobs = blobs, .classes = static_cast<int>(count(1) / priors)};
  }

  std::vector<Found> Decode(const Outputs& outputs, const Placement& placement,
                            float threshold) const override {
    const Size input = placement.input.size;
    const std::int64_t priors = CountPriors(input);
    if (std::ssize(outputs[0].values) != 4 * priors ||
        std::ssize(outputs[1].values) != form_.classes * priors) {
      throw PictureSizeError(fmt::format("at {} the levels give {} priors, but the network {}",
                                         input.Text(), priors, outputs[0].values.size() / 4));
    }
    const float* d = outputs[0].values.data();
    const float* scores = outputs[1].values.data();
    const float centre = decoding_.center_variance;
    const float extent = decoding_.size_variance;
    std::vector<Found> found;
    ForEachPrior(input, [&](const Box& prior) {
      for (int label = 1; label < form_.classes; ++label) {
        if (!(scores[label] >= threshold)) continue;
        found.push_back(
            {label, scores[label],
             prior.Regressed({d[0] * centre, d[1] * centre, d[2] * extent, d[3] * extent})});
      }
      d += 4;
      scores += form_.classes;
    });
    return found;
  }

 private:
  std::int64_t CountPriors(Size input) const {
    std::int64_t priors = 0;
    for (const auto& [stride, sizes] : decoding_.levels)
      priors += std::ssize(sizes) * Cells(input.height, stride) * Cells(input.width, stride);
    return priors;
  }

  /// As in UltraFace's training, neither a prior's centre nor its size exceeds the input's size.
  template <class Visit>
  void ForEachPrior(Size input, const Visit& visit) const {
    const auto within = [](double value, int limit) {
      return static_cast<float>(std::min<double>(value, limit));
    };
    for (const BoxDecoding::Level& level : decoding_.levels) {
      for (int row = 0; row < Cells(input.height, level.stride); ++row) {
        const float y = within((row + 0.5) * level.stride, input.height);
        for (int column = 0; column < Cells(input.width, level.stride); ++column) {
          const float x = within((column + 0.5) * level.stride, input.width);
          for (const float size : level.sizes)
            visit(Box::Around(x, y, within(size, input.width), within(size, input.height)));
        }
      }
    }
  }

  BoxDecoding decoding_;
};

}  // namespace

DecoderPointer MakePriorDecoder(const Net& net, const std::vector<std::string>& blobs,
                                const BoxDecoding& decoding) {
  return std::make_shared<PriorDecoder>(net, blobs, decoding);
}

}  // namespace infer::vision
