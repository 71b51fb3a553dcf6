// Plug-ins that describe themselves with Ops.

#include <algorithm>

#include "src/core/shape.hpp"
#include "tests/support/harness.hpp"
#include "tests/support/plugins.hpp"

namespace infer::test {
namespace {

using Weights = std::span<Blob* const>;

const std::string kX = Input("x", {2, 6, 7, 5});

/// `layers` make "y" from "x", and have the recipe's weights in the same order.
void ExpectSameAsBuiltIn(const std::string& layers, LayerRecipe recipe) {
  SCOPED_TRACE(layers);
  Net plain = SeededNet(kX + layers, kPlain);
  plain.Forward();
  recipe.top = plain.blob_by_name("y")->shape();
  for (const Layer* layer : plain.layers()) {
    for (const Blob* weight : layer->blobs()) recipe.weights.push_back(weight->shape());
  }
  RegisterRecipe("Recipe", recipe);
  Net net = SeededNet(kX + Op("Recipe", "x", "y"));
  EXPECT_THAT(Values(*net.Forward()[0]), Near(Values(plain, "y"), 1e-4F));
  EXPECT_EQ(net.report().layers_on_cpu.empty(), net.device().is_gpu());
}

TEST(Ops, GiveWhatTheBuiltInLayersGive) {
  ExpectSameAsBuiltIn(
      Conv("x", "a", 4, 3, 2, "stride: 2 dilation: 2 group: 2") + Op("ELU", "a", "b") +
          Op("Deconvolution", "b", "y", "convolution_param { num_output: 3 kernel_size: 2 }"),
      {.lower = [](Ops& ops, BottomTensors x, Weights w) {
        const Tensor a = ops.Convolution(
            x[0], *w[0], w[1], {.stride = {2, 2}, .pad = {2, 2}, .dilation = {2, 2}, .groups = 2});
        return ops.Convolution(ops.Elu(a), *w[2], w[3], {.transposed = true});
      }});
  ExpectSameAsBuiltIn(
      Op("Pooling", "x", "a", "pooling_param { kernel_size: 2 stride: 2 }") +
          Op("Permute", "a", "b", "permute_param { order: [0, 3, 1, 2] }") +
          Op("InnerProduct", "b", "c", "inner_product_param { num_output: 9 axis: 3 }") +
          Op("Softmax", "c", "y", "softmax_param { axis: 2 }"),
      {.lower = [](Ops& ops, BottomTensors x, Weights w) {
        const Tensor a = ops.MaxPool(x[0], {.kernel = {2, 2}, .stride = {2, 2}});
        return ops.Softmax(ops.InnerProduct(ops.Permute(a, {0, -1, 1, 2}), *w[0], w[1]), -2);
      }});
  ExpectSameAsBuiltIn(Op("Slice", "x", "a b", "slice_param { axis: 2 slice_point: 3 }") +
                          Op("Concat", "b a", "y", "concat_param { axis: 2 }"),
                      {.lower = [](Ops& ops, BottomTensors x, Weights /*w*/) {
                        return ops.Concat(
                            std::array{ops.Slice(x[0], 2, 3, 7), ops.Slice(x[0], 2, 0, 3)}, 2);
                      }});
}

/// The value of `blob` that NumPy's broadcasting gives for `index` of an array of `shape`.
float Broadcast(const Blob& blob, const Shape& shape, int index) {
  int at = 0;
  for (int axis = -1, step = 1; axis >= -blob.num_axes(); step *= blob.shape(axis--)) {
    const int length = shape.end()[axis];
    at += index % length % blob.shape(axis) * step;
    index /= length;
  }
  return blob.cpu_data()[at];
}

TEST(Ops, BroadcastAsNumPyDoes) {
  for (int seed = 0; seed < NetsToTry(200) && !HasFailure(); ++seed) {
    Dice dice(seed);
    Shape shape(dice.Between(1, 4));
    for (int& length : shape) length = dice.Between(1, 5);
    Shape a = shape;
    Shape b = shape;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (dice.Flip()) (dice.Between(0, 3) == 0 ? a : b)[axis] = 1;
    }
    while (b.size() > 1 && b[0] == 1 && dice.Flip()) b.erase(b.begin());
    if (dice.Flip()) std::swap(a, b);
    const int kind = dice.Between(0, 2);
    const bool constant = dice.Flip();
    RegisterRecipe("Recipe", {{b}, shape, [=](Ops& ops, BottomTensors x, Weights w) {
                                const Tensor other = constant ? ops.Constant(*w[0]) : x[1];
                                if (kind == 0) return ops.Add(x[0], other, 2, -3);
                                return kind == 1 ? ops.Multiply(x[0], other)
                                                 : ops.Maximum(x[0], other);
                              }});
    const std::string text = Input("a", a) + Input("b", b) + Op("Recipe", "a b", "y");
    Net net = SeededNet(text);
    const Blob& second = constant ? *net.layer_by_name("y")->blobs()[0] : *net.blob_by_name("b");
    Floats expected(internal::CheckedCount(shape));
    for (int i = 0; i < std::ssize(expected); ++i) {
      const float p = Broadcast(*net.blob_by_name("a"), shape, i);
      const float q = Broadcast(second, shape, i);
      expected[i] = kind == 0 ? 2 * p - 3 * q : kind == 1 ? p * q : std::max(p, q);
    }
    EXPECT_THAT(Values(*net.Forward()[0]), Near(expected)) << text << kind << constant;
  }
}

TEST(Ops, FoldIntoTheConvolutionBeforeThemAndFollowEditedWeights) {
  RegisterRecipe("Recipe",
                 {.weights = {{8}}, .lower = [](Ops& ops, BottomTensors x, Weights w) {
                    return ops.Relu(ops.Multiply(ops.Constant(*w[0]).Reshaped({8, 1, 1}), x[0]));
                  }});
  Net net = SeededNet(kX + Conv("x", "a", 8, 1) + Op("Recipe", "a", "y"));
  const Floats before = Values(*net.Forward()[0]);
  EXPECT_EQ(Methods(net).size(), 1);
  for (float& value : net.layer_by_name("y")->blobs()[0]->mutable_cpu_span()) value *= 2;
  Floats doubled = before;
  for (float& value : doubled) value *= 2;
  EXPECT_THAT(Values(*net.Forward()[0]), Near(doubled));
}

TEST(Ops, TakeWeightsThatTheLayerComputes) {
  RegisterRecipe("Recipe", {.lower = [](Ops& ops, BottomTensors x, Weights /*w*/) {
                   Blob difference({1, 1, 1, 3});
                   Set(difference, {-1, 0, 1});
                   return ops.Convolution(x[0], difference, nullptr, {.pad = {0, 1}});
                 }});
  Net net = Net::FromMemory(Input("x", {1, 1, 1, 4}) + Op("Recipe", "x", "y"));
  Set(*net.input_blobs()[0], {1, 4, 9, 16});
  EXPECT_THAT(Values(*net.Forward()[0]), Near({4, 8, 12, -9}));
}

TEST(Ops, RefuseWhatDoesNotFitAndNameTheLayer) {
  const Blob matrix({3, 4});
  const Blob filters({4, 6, 1, 1});
  Tensor kept;
  using Lower = std::function<Tensor(Ops&, const Tensor&)>;
  const std::pair<Lower, const char*> mistakes[] = {
      {[&](Ops& ops, const Tensor& x) { return ops.Convolution(x, matrix); }, "3x4 in 1 groups"},
      {[&](Ops& ops, const Tensor& x) { return ops.Convolution(x, filters, &matrix); },
       "12 values for 4"},
      {[&](Ops& ops, const Tensor& x) {
         return ops.Convolution(x, filters, nullptr, {.stride = {0, 1}});
       },
       "above 0"},
      {[&](Ops& ops, const Tensor& x) { return ops.InnerProduct(x, matrix); }, "do not fit"},
      {[&](Ops& ops, const Tensor& x) { return ops.Add(x, ops.Constant(matrix)); }, "broadcast"},
      {[](Ops& ops, const Tensor& x) { return ops.MaxPool(x, {.kernel = {9, 9}}); }, "kernel of 9"},
      {[](Ops& ops, const Tensor& x) { return ops.Permute(x, {0, 1, 1, 2}); }, "each axis"},
      {[](Ops& ops, const Tensor& x) { return ops.Slice(x, 1, 2, 7); }, "no part of axis 1"},
      {[](Ops& ops, const Tensor& x) { return ops.Softmax(x, 4); }, "no axis 4"},
      {[](Ops& ops, const Tensor& x) { return ops.Concat(std::array{x, x.Reshaped({420})}, 1); },
       "only on axis 1"},
      {[](Ops& /*ops*/, const Tensor& x) { return x.Reshaped({7}); }, "cannot be reshaped to 7"},
      {[](Ops& ops, const Tensor& /*x*/) { return ops.Relu(Tensor()); }, "before anything"},
      {[](Ops& /*ops*/, const Tensor& /*x*/) { return Tensor(); }, "nothing for the top"},
      {[&](Ops& /*ops*/, const Tensor& x) { return (kept = x).Reshaped({420}); },
       "reshape gave 2x6x7x5"},
      {[&](Ops& /*ops*/, const Tensor& /*x*/) { return kept; }, "an earlier call"}};
  for (const auto& mistake : mistakes) {
    RegisterRecipe("Recipe", {.lower = [&](Ops& ops, BottomTensors x, Weights /*w*/) {
                     return mistake.first(ops, x[0]);
                   }});
    Net net = SeededNet(kX + Op("Recipe", "x", "y"));
    EXPECT_THAT(ErrorOf([&] { net.Forward(); }),
                AllOf(HasSubstr(R"(:2: layer "y" (Recipe): )"), HasSubstr(mistake.second)));
  }
}

}  // namespace
}  // namespace infer::test
