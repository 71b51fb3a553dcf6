#include <algorithm>

#include "layers/common/axis_split.hpp"
#include "layers/common/builtin.hpp"

namespace infer::layers::axpy {
namespace {

/// SENet's layer: a * x + y, where `a` has one factor for each channel of each picture.
class Axpy final : public Lowered {
 public:
  explicit Axpy(const Params& /*layer*/) {}

  Arity arity() const override { return {.min_bottoms = 3}; }

  void Reshape(Bottoms bottom, Tops top) override {
    const Blob& a = *bottom[0];
    const Blob& x = *bottom[1];
    if (x.shape() != bottom[2]->shape() || a.shape(0) != x.shape(0) || a.shape(1) != x.shape(1) ||
        a.count(2) != 1) {
      throw Error(fmt::format(
          "the bottoms must have the shapes NxC, NxCxHxW and NxCxHxW, not {}, {} and {}",
          Dimensions(a.shape()), Dimensions(x.shape()), Dimensions(bottom[2]->shape())));
    }
    top[0]->ReshapeLike(x);
  }

  void Forward_cpu(Bottoms bottom, Tops top) override {
    const float* a = bottom[0]->cpu_data();
    const float* x = bottom[1]->cpu_data();
    const float* y = bottom[2]->cpu_data();
    float* out = top[0]->mutable_cpu_data();
    AxisSplit::Of(*top[0], 0, 2).ForEach([&](int i, int plane) {
      out[i] = a[plane] * x[i] + y[i];
    });
  }

  void Lower(Ops& ops, BottomTensors bottom, TopTensors top) const override {
    Shape factors(bottom[1].shape().size(), 1);
    std::copy_n(bottom[1].shape().begin(), 2, factors.begin());
    top[0] = ops.Add(ops.Multiply(bottom[1], bottom[0].Reshaped(factors)), bottom[2]);
  }
};

}  // namespace

void Register(Registry& registry) { registry.Add<Axpy>("Axpy"); }

}  // namespace infer::layers::axpy
