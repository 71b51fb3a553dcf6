#include "src/cpu/channelwise_step.hpp"
#include "src/cpu/convolution.hpp"
#include "src/cpu/filters.hpp"

namespace infer::cpu {
namespace {

class DepthwiseConvolution final : public ChannelwiseStep {
 public:
  explicit DepthwiseConvolution(const Task& task)
      : ChannelwiseStep(task, task.as<plan::Convolution>().window), filters_(task) {}

  std::string method() const override {
    return filters_.depth() == 1 ? "depthwise" : "narrow groups";
  }
  Sink sink(const Context& context) const override { return ConvolutionSink(context, task()); }

  void Prepare(internal::ThreadPool& /*pool*/) override {
    const std::size_t taps = filters_.taps();
    const int depth = filters_.depth();
    const int lanes = kernels().lanes;
    filters_.Pack("depthwise", taps * depth * RoundUp(out().c, lanes), [&](float* packed) {
      const float* weights = filters_.raw();
      for (int output = 0; output < out().c; ++output) {
        const int first = output / depth * depth;
        for (int input = first; input < first + depth; ++input) {
          float* lane = packed + taps * depth * (input - input % lanes) + input % lanes;
          for (std::size_t tap = 0; tap < taps; ++tap)
            lane[(tap * depth + (input ^ output)) * lanes] = *weights++ * filters_.scale(output);
        }
      }
    });
  }

 private:
  void RunRow(const WindowRow& row, int y, int first_channel) const override {
    const int first_tap = window().y.VisibleTaps(y, in().h).begin;
    const int depth = filters_.depth();
    const Source weights{filters_.packed(), std::ptrdiff_t{filters_.taps()} * depth};
    const std::ptrdiff_t hidden =
        std::ptrdiff_t{first_tap} * window().x.kernel * depth * kernels().lanes;
    kernels().depthwise(row, weights.From(first_channel, hidden), depth);
  }

  Filters filters_;
};

}  // namespace

std::unique_ptr<Step> MakeDepthwiseConvolution(const Task& task) {
  return std::make_unique<DepthwiseConvolution>(task);
}

}  // namespace infer::cpu
