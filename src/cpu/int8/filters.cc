#include "src/cpu/int8/filters.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "src/core/allocate.hpp"

namespace infer::cpu {
namespace {

/// What an output's sum of products of bytes stands for: sum * step + offset.
struct Rounding {
  double step;
  double offset;
};

/// One group's inputs, in the order of the bytes of a filter's words.
struct OrderedInputs {
  std::vector<int> source;  // The weight's index in Caffe's order.
  std::vector<float> step;  // 0 where a byte is only padding.
  std::vector<float> zero;
  std::vector<float> mean;  // In steps.

  OrderedInputs(const Int8Filters& filters, const Int8Filters::Layout& layout, int group)
      : source(std::size_t{4} * layout.rows), step(source.size()), zero(step), mean(step) {
    const plan::Encoding& encoding = *filters.op().input;
    for (int input = 0, index = 0; input < filters.depth(); ++input) {
      const int c = group * filters.depth() + input;
      for (int y = 0; y < filters.window().y.kernel; ++y) {
        for (int x = 0; x < filters.window().x.kernel; ++x) {
          const int byte = layout.byte(input, y, x);
          source[byte] = index++;
          step[byte] = encoding.step[c];
          zero[byte] = encoding.zero[c];
          mean[byte] = encoding.mean[c] / encoding.step[c];
        }
      }
    }
  }
};

/// Rounds one output's weights, which lie `apart`, after folding the inputs' steps into them.
Rounding Round(const float* weights, std::ptrdiff_t apart, const OrderedInputs& inputs,
               std::vector<float>& folded, std::vector<std::int8_t>& bytes) {
  // Each of a pair may be rounded up by a half, so that the kernels' limit of 128 is kept.
  constexpr float kMost = 126.99F;
  float largest = std::numeric_limits<float>::min() * kMost;
  for (std::size_t i = 0; i < folded.size(); i += 2) {
    const float a = folded[i] = weights[inputs.source[i] * apart] * inputs.step[i];
    const float b = folded[i + 1] = weights[inputs.source[i + 1] * apart] * inputs.step[i + 1];
    largest = std::max({largest, std::abs(a), std::abs(b), std::abs(a + b)});
  }
  const float inverse = kMost / largest;
  double offset = 0;
  for (std::size_t i = 0; i < folded.size(); ++i) {
    const float exact = folded[i] * inverse;
    bytes[i] =
        static_cast<std::int8_t>(std::abs(exact) < 127 ? exact + std::copysign(0.5F, exact) : 0);
    // Rounding a weight shifts the mean of the result, and the offset shifts it back.
    offset += (exact - bytes[i]) * inputs.mean[i] - bytes[i] * inputs.zero[i];
  }
  return {1.0 / inverse, offset / inverse};
}

}  // namespace

std::vector<float> Int8Filters::Padding() const {
  std::vector<float> pixel(task_.inputs[0].c);
  std::memcpy(pixel.data(), op().input->zero.data(), op().input->zero.size());
  return pixel;
}

void Int8Filters::Pack(const Layout& layout, internal::ThreadPool& pool) {
  const plan::Convolution& convolution = op().convolution;
  const plan::Encoding& input = *op().input;
  const int outputs = op().outputs;
  const auto words = RoundUp<std::size_t>(layout.words, 16);  // The Roundings follow.
  const auto pack = [&] {
    const plan::Constant::Floats raw = convolution.weights->values();
    const std::shared_ptr<float> packed =
        internal::AllocateWeights(words + sizeof(Rounding) / sizeof(float) * outputs);
    auto* roundings = reinterpret_cast<Rounding*>(packed.get() + words);
    const std::ptrdiff_t filter = std::ptrdiff_t{depth()} * window().y.kernel * window().x.kernel;
    const int in_group = outputs / groups();
    const int parts = CeilDiv(in_group, 64);
    pool.ForEach(groups() * parts, [&](int task, int /*thread*/) {
      const OrderedInputs inputs(*this, layout, task / parts);
      std::vector<float> folded(inputs.step.size());
      std::vector<std::int8_t> bytes(folded.size());
      const Range part = Range::Chunk(in_group, parts, task % parts);
      for (int i = part.begin; i < part.end; ++i) {
        const int output = task / parts * in_group + i;
        roundings[output] = convolution.inputs_first
                                ? Round(raw.get() + output, outputs, inputs, folded, bytes)
                                : Round(raw.get() + output * filter, 1, inputs, folded, bytes);
        const auto [first, stride] = layout.column(output);
        for (std::size_t row = 0; row < bytes.size() / 4; ++row)
          std::memcpy(packed.get() + first + row * stride, &bytes[4 * row], 4);
      }
    });
    return packed;
  };
  std::vector<float> key = input.step;
  key.insert(key.end(), input.zero.begin(), input.zero.end());
  key.insert(key.end(), input.mean.begin(), input.mean.end());
  packed_ = convolution.weights->Packed(
      fmt::format("{} of {} words for {} lanes, {} outputs in {} groups, {}x{}{}", layout.name,
                  layout.rows, task_.machine.kernels.lanes, outputs, groups(), window().y.kernel,
                  window().x.kernel, convolution.inputs_first ? ", inputs first" : ""),
      task_.op.layers.front(), key, pack);

  const auto* roundings = reinterpret_cast<const Rounding*>(packed() + words);
  std::vector<RequantizationTables::Channel> channels(outputs);
  for (int c = 0; c < outputs; ++c) {
    const double scale = convolution.scale.empty() ? 1 : convolution.scale[c];
    channels[c] = {
        roundings[c].step * scale,
        roundings[c].offset * scale + (convolution.bias.empty() ? 0 : convolution.bias[c])};
  }
  tables_ = {channels, task_.op.activation, op().residual.get(), op().output.get()};
}

}  // namespace infer::cpu
