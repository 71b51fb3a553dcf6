#include "tests/support/plugins.hpp"

#include <algorithm>
#include <utility>

namespace infer::test {
namespace {

class FromRecipe final : public LoweredLayer {
 public:
  explicit FromRecipe(LayerRecipe recipe) : recipe_(std::move(recipe)) {}

  Arity arity() const override { return {.max_bottoms = Arity::kAny}; }

  void SetUp(Bottoms /*bottom*/) override {
    for (const Shape& shape : recipe_.weights) AddWeight(shape);
  }

  void Reshape(Bottoms bottom, Tops top) override {
    top[0]->Reshape(recipe_.top.empty() ? bottom[0]->shape() : recipe_.top);
  }

  void Forward_cpu(Bottoms /*bottom*/, Tops /*top*/) override { throw Error("it was not lowered"); }

  void Lower(Ops& ops, BottomTensors bottom, TopTensors top) const override {
    top[0] = recipe_.lower(ops, bottom, blobs());
  }

 private:
  LayerRecipe recipe_;
};

float Thresholded(float x) { return x > 0.5F ? x : 0; }

class Plain : public Layer {
 public:
  explicit Plain(const Params& /*layer*/) {}

  void Reshape(Bottoms bottom, Tops top) override { top[0]->ReshapeLike(*bottom[0]); }

  void Forward_cpu(Bottoms bottom, Tops top) override {
    std::ranges::transform(bottom[0]->cpu_span(), top[0]->mutable_cpu_data(), Thresholded);
  }
};

class Lowered final : public Plain {
 public:
  using Plain::Plain;

  LayerTraits traits() const override { return {.form = Form::kLowered}; }

  void Lower(Ops& ops, BottomTensors bottom, TopTensors top) const override {
    top[0] = ops.Multiply(bottom[0], ops.Threshold(bottom[0], 0.5F));
  }
};

class Pointwise final : public PointwiseLayer {
 public:
  explicit Pointwise(const Params& /*layer*/) {}

  PointwiseFunction function() const override { return Thresholded; }
};

}  // namespace

void RegisterRecipe(const std::string& type, const LayerRecipe& recipe) {
  RegisterLayer(
      type, [recipe](const Params& /*layer*/) { return std::make_unique<FromRecipe>(recipe); },
      IfTaken::kReplace);
}

void RegisterThresholdedRelus() {
  RegisterLayer<Plain>("Plain", IfTaken::kReplace);
  RegisterLayer<Pointwise>("Pointwise", IfTaken::kReplace);
  RegisterLayer<Lowered>("Lowered", IfTaken::kReplace);
}

}  // namespace infer::test
