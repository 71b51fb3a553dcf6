#pragma once

// What all GPU kernels share. nvcc compiles this for the device, and the tests for the host.

#include <cmath>
#include <cstddef>
#include <cstdint>

#include "src/core/host_device.hpp"
#include "src/plan/primitives.hpp"

#ifdef __CUDACC__
#include <cuda_fp16.h>
#endif

#ifndef __CUDA_ARCH__
#include "src/core/half.hpp"
#endif

namespace infer::gpu {

/// The bits of an IEEE half-precision float.
enum class Half : std::uint16_t {};

INFER_HOST_DEVICE inline float ToFloat(float value) { return value; }

INFER_HOST_DEVICE inline float ToFloat(Half value) {
#ifdef __CUDA_ARCH__
  return __half2float(__ushort_as_half(static_cast<std::uint16_t>(value)));
#else
  return internal::HalfToFloat(static_cast<std::uint16_t>(value));
#endif
}

template <class T>
INFER_HOST_DEVICE T FromFloat(float value) {
  if constexpr (sizeof(T) == sizeof(float)) {
    return value;
  } else {
#ifdef __CUDA_ARCH__
    return Half{__half_as_ushort(__float2half_rn(value))};
#else
    return Half{internal::FloatToHalf(value)};
#endif
  }
}

/// Pixels in a GPU's memory, `stride` values apart. The simple kernels read the type from the flag,
/// and the fast ones are compiled for each type.
struct Tensor {
  void* data = nullptr;
  int stride = 0;
  bool half = false;

  INFER_HOST_DEVICE int value_bytes() const { return half ? 2 : 4; }

  /// How many bytes it starts past a multiple of 16.
  int misalignment() const { return static_cast<int>(reinterpret_cast<std::uintptr_t>(data) % 16); }

  /// Whether each pixel starts at a multiple of 16 bytes.
  bool aligned() const { return misalignment() == 0 && stride % (16 / value_bytes()) == 0; }

  template <class T>
  INFER_HOST_DEVICE T* Address(int pixel, int channel) const {
    return static_cast<T*>(data) + (std::ptrdiff_t{pixel} * stride + channel);
  }

  INFER_HOST_DEVICE float Load(int pixel, int channel) const {
    return half ? ToFloat(*Address<Half>(pixel, channel)) : *Address<float>(pixel, channel);
  }

  INFER_HOST_DEVICE void Store(int pixel, int channel, float value) const {
    if (half) {
      *Address<Half>(pixel, channel) = FromFloat<Half>(value);
    } else {
      *Address<float>(pixel, channel) = value;
    }
  }
};

INFER_HOST_DEVICE inline float Sigmoid(float x) { return 1 / (1 + expf(-x)); }

/// activation(x * scale + bias + residual). What is null is left out. The tables have a value for
/// each channel, and start at a multiple of 16 bytes.
struct Epilogue {
  using Kind = plan::Activation::Kind;

  const float* scale = nullptr;
  const float* bias = nullptr;
  Tensor residual{};
  Kind activation = Kind::kNone;
  float low = 0;
  float high = 0;
  float parameter = 1;
  const float* slopes = nullptr;

  bool has_tables() const { return scale != nullptr || bias != nullptr || slopes != nullptr; }
  bool empty() const {
    return !has_tables() && residual.data == nullptr && activation == Kind::kNone;
  }

  /// A NaN stays. As one nested conditional, this would be compiled to a branch for each value.
  INFER_HOST_DEVICE float Clip(float x) const {
    const float capped = x > high ? high : x;
    return x < low ? low : capped;
  }

  INFER_HOST_DEVICE static float Leak(float x, float slope) { return x > 0 ? x : x * slope; }

  /// For the activations from kSigmoid on.
  INFER_HOST_DEVICE float Transcendental(float x) const {
    switch (activation) {
      case Kind::kSigmoid:
        return Sigmoid(x);
      case Kind::kTanh:
        return tanhf(x);
      case Kind::kPower:
        return powf(x, parameter);
      case Kind::kExp:
        return expf(x);
      case Kind::kLog:
        return logf(x);
      case Kind::kElu:
        return x > 0 ? x : parameter * expm1f(x);
      case Kind::kSoftplus:
        return (x < 0 ? 0 : x) + log1pf(expf(-fabsf(x)));
      case Kind::kThreshold:
        return x > parameter ? 1 : 0;
      case Kind::kNone:
      case Kind::kClip:
      case Kind::kLeaky:
        break;
    }
    return x;
  }

  INFER_HOST_DEVICE float operator()(float x, int pixel, int channel) const {
    if (scale != nullptr) x *= scale[channel];
    if (bias != nullptr) x += bias[channel];
    if (residual.data != nullptr) x += residual.Load(pixel, channel);
    if (activation == Kind::kNone) return x;
    if (activation == Kind::kClip) return Clip(x);
    return activation == Kind::kLeaky ? Leak(x, slopes[channel]) : Transcendental(x);
  }
};

/// Kahan's compensated sum. A plain sum of floats drifts by a percent over a million terms, and the
/// kernels that use this wait for memory anyway.
struct LongSum {
  float total = 0;
  float excess = 0;

  INFER_HOST_DEVICE void Add(float term) {
    term -= excess;
    const float next = total + term;
    excess = std::isfinite(next) ? (next - total) - term : 0;
    total = next;
  }
};

/// The size of one picture of a value.
struct Map {
  int h;
  int w;
  int c;

  INFER_HOST_DEVICE int area() const { return h * w; }
};

/// Divides numbers from 0 to 2^31 - 1 by a multiplication and a shift, as Granlund and Montgomery
/// describe. A GPU has no instruction for integer division.
class Divisor {
 public:
  struct Result {
    int quotient;
    int remainder;
  };

  /// `value` is 1 or more.
  explicit Divisor(int value) : value_(value) {
    while ((std::int64_t{1} << shift_) < value) ++shift_;
    const std::uint64_t excess = (std::uint64_t{1} << shift_) - value;
    multiplier_ = static_cast<std::uint32_t>((excess << 32) / value + 1);
  }

  INFER_HOST_DEVICE int value() const { return value_; }

  INFER_HOST_DEVICE Result Divide(int number) const {
    const auto n = static_cast<std::uint32_t>(number);
    const auto high = static_cast<std::uint32_t>(std::uint64_t{n} * multiplier_ >> 32);
    const auto quotient = static_cast<int>((high + n) >> shift_);
    return {quotient, number - quotient * value_};
  }

 private:
  int value_;
  int shift_ = 0;
  std::uint32_t multiplier_;
};

/// For `count` of 0 or more. Cannot overflow.
INFER_HOST_DEVICE inline int DivideUp(int count, int each) {
  return count == 0 ? 0 : (count - 1) / each + 1;
}

}  // namespace infer::gpu
