#include "tests/gpu/stand_in/libraries.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <vector>

namespace infer::stand_in {
namespace {

using Index = std::int64_t;

/// An array of the type that a precision stores.
struct Array {
  gpu::Tensor values;

  Array(const void* data, Precision precision)
      : values{const_cast<void*>(data), 0, precision == Precision::kFp16} {}

  float operator[](Index at) const { return values.Load(0, static_cast<int>(at)); }
  void Set(Index at, float value) const { values.Store(0, static_cast<int>(at), value); }
};

float Factor(float x, bool tf32) {
  return tf32 ? std::bit_cast<float>((std::bit_cast<std::uint32_t>(x) + 0x1000) & ~0x1FFFU) : x;
}

/// Calls `visit(index in a dense NHWC copy, offset in the layout, channel)` for each value.
template <class Visit>
void ForEach(const gpu::Layout& layout, const Visit& visit) {
  const auto& [ns, cs, hs, ws] = layout.strides;
  Index dense = 0;
  for (Index n = 0; n < layout.dims[0]; ++n) {
    for (Index h = 0; h < layout.dims[2]; ++h) {
      for (Index w = 0; w < layout.dims[3]; ++w) {
        for (Index c = 0; c < layout.dims[1]; ++c)
          visit(dense++, n * ns + c * cs + h * hs + w * ws, c);
      }
    }
  }
}

Index Count(const gpu::Layout& layout) {
  return std::reduce(layout.dims.begin(), layout.dims.end(), Index{1}, std::multiplies<>());
}

std::vector<float> Dense(Array array, const gpu::Layout& layout, bool tf32) {
  std::vector<float> values(Count(layout));
  ForEach(layout, [&](Index dense, Index offset, Index /*channel*/) {
    values[dense] = Factor(array[offset], tf32);
  });
  return values;
}

/// Adds the dot product of `x` with each of `count` rows of `w`, which are `step` apart, to `y`.
void AddDots(const float* x, const float* w, Index depth, Index step, Index count, float* y) {
  Index k = 0;
  for (; k + 4 <= count; k += 4) {
    const float* rows = w + k * step;
    float a = 0, b = 0, c = 0, d = 0;
#pragma omp simd reduction(+ : a, b, c, d)
    for (Index i = 0; i < depth; ++i) {
      a += x[i] * rows[i];
      b += x[i] * rows[step + i];
      c += x[i] * rows[2 * step + i];
      d += x[i] * rows[3 * step + i];
    }
    y[k] += a;
    y[k + 1] += b;
    y[k + 2] += c;
    y[k + 3] += d;
  }
  for (; k < count; ++k) y[k] += std::inner_product(x, x + depth, w + k * step, 0.0F);
}

/// The sums of a convolution, or of its transpose, as a dense NHWC array.
std::vector<float> Sums(const gpu::ConvolutionSpec& spec, const std::vector<float>& x,
                        const std::vector<float>& w) {
  const auto& fine = (spec.transposed ? spec.y : spec.x).dims;
  const auto& coarse = (spec.transposed ? spec.x : spec.y).dims;
  const auto [filters, depth, rows, columns] = spec.w.dims;
  const Index filters_in_group = filters / (fine[1] / depth);
  const Index step = rows * columns * depth;
  std::vector<float> y(Count(spec.y));
  for (Index pixel = 0; pixel < coarse[0] * coarse[2] * coarse[3]; ++pixel) {
    const Index row = pixel / coarse[3];
    for (Index tap = 0; tap < rows * columns; ++tap) {
      const Index fy =
          row % coarse[2] * spec.stride[0] - spec.pad[0] + tap / columns * spec.dilation[0];
      const Index fx =
          pixel % coarse[3] * spec.stride[1] - spec.pad[1] + tap % columns * spec.dilation[1];
      if (fy < 0 || fy >= fine[2] || fx < 0 || fx >= fine[3]) continue;
      Index at = ((row / coarse[2] * fine[2] + fy) * fine[3] + fx) * fine[1];
      for (Index first = 0; first < filters; first += filters_in_group, at += depth) {
        const float* filter = &w[first * step + tap * depth];
        if (!spec.transposed)
          AddDots(&x[at], filter, depth, step, filters_in_group, &y[pixel * filters + first]);
        for (Index k = first; spec.transposed && k < first + filters_in_group;
             ++k, filter += step) {
          for (Index c = 0; c < depth; ++c) y[at + c] += x[pixel * filters + k] * filter[c];
        }
      }
    }
  }
  return y;
}

}  // namespace

bool IsValid(const gpu::ConvolutionSpec& spec) {
  const auto& fine = (spec.transposed ? spec.y : spec.x).dims;
  const auto& coarse = (spec.transposed ? spec.x : spec.y).dims;
  const auto fits = [&](int axis) {
    const Index room =
        fine[2 + axis] + 2 * spec.pad[axis] - (spec.w.dims[2 + axis] - 1) * spec.dilation[axis] - 1;
    return room >= 0 && coarse[2 + axis] == room / spec.stride[axis] + 1;
  };
  return fine[0] == coarse[0] && coarse[1] == spec.w.dims[0] && fine[1] % spec.w.dims[1] == 0 &&
         fits(0) && fits(1) && (!spec.fusion.residual || spec.z.dims == spec.y.dims);
}

bool IsValid(const gpu::ProductSpec& spec) {
  return spec.x_stride >= spec.inputs && spec.y_stride >= spec.outputs &&
         spec.z_stride >= spec.outputs && std::isinf(spec.fusion.relu_limit);
}

void Compute(const gpu::ConvolutionSpec& spec, const gpu::LibraryPlan::Arguments& arguments,
             const Faults& faults) {
  const bool tf32 = faults.tf32 || spec.precision == Precision::kTf32;
  const auto array = [&](const void* data) { return Array(data, spec.precision); };
  std::vector<float> w = Dense(array(arguments.w), spec.w, tf32);
  if (faults.drops_last_input) {
    for (Index i = spec.w.dims[1] - 1; i < std::ssize(w); i += spec.w.dims[1]) w[i] = 0;
  }
  const std::vector<float> sums = Sums(spec, Dense(array(arguments.x), spec.x, tf32), w);
  const gpu::Fusion& fusion = spec.fusion;
  const std::vector<float> z =
      fusion.residual ? Dense(array(arguments.z), spec.z, false) : std::vector<float>();
  const Array y = array(arguments.y);
  ForEach(spec.y, [&](Index dense, Index offset, Index channel) {
    float value = sums[dense] + (fusion.residual ? z[dense] : 0) +
                  (fusion.bias ? array(arguments.bias)[channel] : 0);
    if (fusion.relu)
      value =
          faults.loses_nan && std::isnan(value) ? 0 : std::clamp(value, 0.0F, fusion.relu_limit);
    y.Set(offset, faults.reads_output ? value + 0 * y[offset] : value);
  });
  if (faults.writes_beside && spec.y.strides[3] > spec.y.dims[1]) y.Set(spec.y.dims[1], 0);
}

/// As a 1x1 convolution of one row of pixels, for each matrix of the batch.
void Compute(const gpu::ProductSpec& spec, const gpu::LibraryPlan::Arguments& arguments,
             const Faults& faults) {
  const auto pixels = [](Index rows, Index channels, Index stride) {
    return gpu::Layout{{rows, channels, 1, 1}, {stride, 1, stride, stride}};
  };
  const gpu::ConvolutionSpec convolution{.precision = spec.precision,
                                         .x = pixels(spec.rows, spec.inputs, spec.x_stride),
                                         .w = pixels(spec.outputs, spec.inputs, spec.inputs),
                                         .y = pixels(spec.rows, spec.outputs, spec.y_stride),
                                         .z = pixels(spec.rows, spec.outputs, spec.z_stride),
                                         .stride = {1, 1},
                                         .fusion = spec.fusion};
  for (Index matrix = 0; matrix < spec.batch; ++matrix) {
    const auto part = [&](const void* all, const gpu::Layout& layout) {
      const Index bytes = spec.precision == Precision::kFp16 ? 2 : 4;
      return static_cast<std::byte*>(const_cast<void*>(all)) +
             matrix * layout.dims[0] * layout.strides[0] * bytes;
    };
    gpu::LibraryPlan::Arguments own = arguments;
    own.x = part(arguments.x, convolution.x);
    own.w = part(arguments.w, convolution.w);
    own.y = part(arguments.y, convolution.y);
    if (spec.fusion.residual) own.z = part(arguments.z, convolution.z);
    Compute(convolution, own, faults);
  }
}

}  // namespace infer::stand_in
