#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <functional>
#include <type_traits>
#include <utility>

#include "infer/export.hpp"
#include "infer/layer.hpp"

namespace infer {

/// A function of one float, compiled into a loop that the compiler can vectorise.
class PointwiseFunction {
 public:
  template <class Function>
    requires std::is_invocable_r_v<float, const Function&, float>
  PointwiseFunction(Function function)  // NOLINT(google-explicit-constructor): for a lambda.
      : loop_([f = std::move(function)](const float* in, std::size_t count, float* out) {
          // A small function is copied, so that the compiler can keep its captures in registers.
          constexpr bool kSmall = std::is_trivially_copyable_v<Function> && sizeof(Function) <= 64;
          const std::conditional_t<kSmall, Function, const Function&> local = f;
          // The last block is padded, so that a result does not depend on its position in the
          // array.
          Block tail;
          Block results;
          for (std::size_t size = 0; count > 0; count -= size, in += size, out += size) {
            size = std::min(count, kBlock);
            if (size < kBlock) {
              std::fill(std::copy_n(in, size, tail.begin()), tail.end(), in[0]);
              in = tail.data();
            }
            for (std::size_t i = 0; i < kBlock; ++i) results[i] = local(in[i]);
            size == kBlock ? std::copy_n(results.begin(), kBlock, out)
                           : std::copy_n(results.begin(), size, out);
          }
        }) {}

  /// `out` must either equal `in` or not overlap it.
  void operator()(const float* in, std::size_t count, float* out) const { loop_(in, count, out); }

 private:
  /// GCC would unroll a shorter loop, and then fail to vectorise it.
  static constexpr std::size_t kBlock = 32;
  using Block = std::array<float, kBlock>;

  std::function<void(const float*, std::size_t, float*)> loop_;
};

/// An element-wise layer. On the CPU, its function runs as a step of the optimised plan, on all
/// threads and with no layout conversion. On a GPU it runs as `Form::kPlain`, so it may override
/// Forward_gpu.
class INFER_API PointwiseLayer : public Layer {
 public:
  /// Returns the function to apply. It is called again when a shape or a weight has changed.
  ///
  /// The function must capture by value and depend only on its argument: several threads call it at
  /// once, in any order, and also on values that are not in the bottom. Denormal floats are treated
  /// as zero while it runs.
  virtual PointwiseFunction function() const = 0;

  Arity arity() const final { return {}; }
  LayerTraits traits() const final { return {.form = Form::kLoweredOnCpu}; }
  void Reshape(Bottoms bottom, Tops top) override;
  void Forward_cpu(Bottoms bottom, Tops top) override;
  void Lower(Ops& ops, BottomTensors bottom, TopTensors top) const final;
};

}  // namespace infer
