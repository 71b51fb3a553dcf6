#pragma once

// The few operations that layers lower into. All work along the channels of channels-last values.

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "src/plan/constant.hpp"
#include "src/plan/window.hpp"

namespace infer::plan {

/// Applied to each value that an op produces.
struct Activation {
  enum class Kind {
    kNone,
    kClip,
    kLeaky,
    // The kernels rely on the order. From here on, a convolution's kernels cannot apply them.
    kSigmoid,
    kTanh,
    kPower,  // x ^ parameter.
    kExp,
    kLog,
    kElu,        // x where x > 0, else parameter * (exp(x) - 1).
    kSoftplus,   // log(1 + exp(x)).
    kThreshold,  // 1 where x > parameter, else 0.
  };

  Kind kind = Kind::kNone;
  float low = 0;  // kClip; the defaults make a ReLU.
  float high = std::numeric_limits<float>::infinity();
  std::vector<float> slopes{};  // kLeaky: one for each channel.
  float parameter = 1;
};

/// Copies the NCHW blob that is input number `slot` into the *saved* memory, which outlives the
/// run.
struct Input {
  int slot;
};

/// Gives its input, in the saved memory. Where it can, the input is computed there to begin with.
struct Save {};

/// Gives input number `slot`, which an earlier run has left in its saved memory. It is read there.
struct Restore {
  int slot;
};

/// Copies its input out to the NCHW blob that is output number `slot`. Produces no value.
struct Output {
  int slot;
};

/// scale * (weights applied to the first input) + bias + the second input, if there is one.
/// A matrix product is the 1x1 case.
struct Convolution {
  Window window{};
  int groups = 1;
  std::shared_ptr<Constant> weights;  // [output][input / groups][y][x], or as below.
  bool transposed = false;     // A deconvolution: weights are [input][output / groups][y][x].
  bool inputs_first = false;   // Weights are [input][output]; only for 1x1 with one group.
  std::vector<float> scale{};  // One for each output, or none. Likewise the bias.
  std::vector<float> bias{};
};

/// x * scale + bias, with one of each for each channel. With neither, it only activates.
struct Affine {
  std::vector<float> scale{};
  std::vector<float> bias{};
};

/// Combines two inputs. The second may have one pixel for each picture, or one in all.
struct Eltwise {
  enum class Kind { kProduct, kSum, kMax };

  Kind kind = Kind::kSum;
  float first_coefficient = 1;  // Only for kSum.
  float second_coefficient = 1;
};

/// Any function of one value that Affines, Eltwises and activations can make, alike for all
/// channels. It takes one pass over memory. Only the CPU has it; see FuseExpressions.
struct Expression {
  static constexpr int kMaxTerms = 8;

  /// activation(eltwise(first, second)), or without an `eltwise`, activation(first * scale + bias).
  /// Operand 0 is the input, and operand i + 1 is term i.
  struct Term {
    int first = 0;
    int second = 0;
    std::optional<Eltwise> eltwise{};
    float scale = 1;
    float bias = 0;
    Activation activation{};  // kLeaky has one slope.
  };

  std::vector<Term> terms;  // The last is the result.
};

/// Applies a layer's own code to runs of values, on any thread. Only the CPU has it.
struct Call {
  std::function<void(const float* in, std::size_t count, float* out)> function;
};

/// As in Caffe, an average counts the padding, but not what overhangs the padding.
struct Pooling {
  enum class Kind { kMax, kAverage };

  Kind kind = Kind::kMax;
  Window window{};
};

/// The *index* of each window's first maximum: its pixel's number within the picture, or -1 if no
/// value exceeds the lowest float.
struct Locate {
  Window window{};
};

/// Puts each value of the first input, among zeros, at the index that the second gives. The last
/// of those with one index wins, and one with the index -1 is dropped.
struct Scatter {
  /// The text of the error for any other index that is not among the output's `pixels`.
  std::string (*complain)(float index, int pixels);
};

/// A Scatter whose indices a Locate has made, so that each output pixel can look for its own value.
/// For each row and each column of the output, those of the inputs whose windows cover it.
struct Unpool {
  std::vector<Interval> rows;
  std::vector<Interval> columns;
};

/// One step through time, with a pixel for each stream. From the inputs a, b and a marker m of one
/// channel, the gates are a + m * b, and the result is their tanh.
///
/// With a fourth input c it is an LSTM's step. The gates are four runs of channels, i, f, o and g;
/// the new c is m * sigmoid(f) * c + sigmoid(i) * tanh(g), whose first term is 0 if m is; and the
/// result is sigmoid(o) * tanh(the new c), followed by the new c.
struct Cell {};

/// x * (k + alpha * mean of the squares of `size` neighbouring channels) ^ -beta.
struct Lrn {
  int size;
  float alpha;
  float beta;
  float k;
};

struct Softmax {};

/// x / sqrt(eps + the sum of the channels' squares).
struct Normalize {
  float eps;
};

/// An input row or column, with a `share` of the next. If that is 0 there need be no next.
struct Blend {
  int first = 0;
  float share = 0;
};

/// Takes `count` rows or columns as they are, from `first` on.
inline std::vector<Blend> Picks(int count, int first = 0, int step = 1) {
  std::vector<Blend> picks(count);
  for (int i = 0; i < count; ++i) picks[i].first = first + i * step;
  return picks;
}

/// Resizes or crops pictures: one Blend for each row and each column of the output.
struct Resample {
  std::vector<Blend> rows;
  std::vector<Blend> columns;

  /// Whether each output pixel is a copy of an input pixel.
  bool only_picks() const {
    const auto copies = [](const Blend& blend) { return blend.share == 0; };
    return std::ranges::all_of(rows, copies) && std::ranges::all_of(columns, copies);
  }
};

/// Values that depend on nothing but shapes. Has no input.
struct Literal {
  std::vector<float> values;
};

struct Concat {};

struct Slice {
  int first_channel;
};

/// Cuts the channels into `groups` equal runs, and deals out one channel from each in turn.
struct Shuffle {
  int groups;
};

/// The same floats in the same order, under another extent.
struct View {};

/// The same values in another type.
struct Convert {};

/// Swaps the pixels and the channels of each picture.
struct Transpose {};

// The primitives of int8, which only the CPU has. See int8.hpp.

struct Encoding;

/// From floats to 8 bits, through `before`.
struct Quantize {
  std::shared_ptr<const Encoding> encoding;
  Affine before{};
};

struct Dequantize {
  std::shared_ptr<const Encoding> encoding;
};

/// A Convolution whose products are of 8-bit integers, and whose sums are exact.
struct Int8Convolution {
  Convolution convolution;
  int outputs;  // Channels.
  std::shared_ptr<const Encoding> input;
  std::shared_ptr<const Encoding> residual{};  // These two are null for floats.
  std::shared_ptr<const Encoding> output{};
};

template <class T, class... Types>
concept OneOf = (std::same_as<T, Types> || ...);

using Primitive = std::variant<Input, Save, Restore, Output, Convolution, Affine, Eltwise,
                               Expression, Call, Pooling, Locate, Scatter, Unpool, Cell, Lrn,
                               Softmax, Normalize, Resample, Literal, Concat, Slice, Shuffle, View,
                               Convert, Transpose, Quantize, Dequantize, Int8Convolution>;

}  // namespace infer::plan
