// Layers that no conformance case covers. Caffe 1.0 computed the expected values, on the CPU.

#include "src/core/shape.hpp"
#include "tests/support/harness.hpp"

namespace infer::test {
namespace {

Floats Labels(int count, int classes) {
  Floats values(count);
  for (int i = 0; i < count; ++i) values[i] = static_cast<float>((i * 5 + 1) % classes);
  return values;
}

TEST(AsCaffe, ContrastiveLoss) {
  const auto expect = [](std::string_view fields, float y) {
    ExpectGives({Input("a", {6, 3}) + Input("b", {6, 3}) + Input("t", {6}) +
                     Op("ContrastiveLoss", "a b t", "y", fields),
                 {Scores(18, 7), Scores(18, 5), {0.5, -1, 2, 0, 1, -0.5}},
                 {},
                 {},
                 {y}});
  };
  expect("contrastive_loss_param { margin: 3 }", 1.866959F);
  expect("contrastive_loss_param { margin: 6 legacy_version: true }", 1.94401F);
}

TEST(AsCaffe, HingeAndMultinomialLogisticLoss) {
  const auto expect = [](std::string_view type, std::string_view fields, float y) {
    ExpectGives({Input("x", {4, 3, 2}) + Input("t", {4}) + Op(type, "x t", "y", fields),
                 {Scores(24, 7), Labels(4, 6)},
                 {},
                 {},
                 {y}});
  };
  expect("HingeLoss", "hinge_loss_param { norm: L1 }", 5.8125F);
  expect("HingeLoss", "hinge_loss_param { norm: L2 }", 9.398438F);
  expect("MultinomialLogisticLoss", "", 23.14335F);
}

TEST(AsCaffe, InfogainLoss) {
  const auto expect = [](std::string_view fields, float y) {
    ExpectGives({Input("x", {2, 3, 2, 3}) + Input("t", {2, 2, 3}) + Input("h", {3, 3}) +
                     Op("InfogainLoss", "x t h", "y", fields),
                 {Scores(36, 7), Labels(12, 3), Scores(9, 5)},
                 {},
                 {},
                 {y}});
  };
  expect("", -1.05333F);
  expect("loss_param { ignore_label: 1 }", -1.607881F);
  expect("loss_param { ignore_label: 1 normalization: FULL }", -1.071921F);
  expect("loss_param { normalization: BATCH_SIZE }", -6.319982F);
  expect("infogain_loss_param { axis: -1 }", -0.5366638F);
}

TEST(AsCaffe, Im2colOnOneAndThreeAxes) {
  const auto expect = [](std::string_view fields, const Shape& in, const Shape& out,
                         const Floats& y) {
    const std::string params = fmt::format("convolution_param {{ {} }}", fields);
    const Floats x = Ramp(internal::CheckedCount(in), 1);
    ExpectGives({Input("x", in) + Op("Im2col", "x", "y", params), {x}, {}, out, y});
  };
  expect("kernel_size: [2, 1, 2] stride: [1, 2, 3] pad: [0, 0, 1] dilation: [2, 1, 1]",
         {1, 2, 3, 3, 3}, {1, 8, 1, 2, 2},
         {0, 3,  0, 9,  1,  0, 7,  0, 0, 21, 0, 27, 19, 0, 25, 0,
          0, 30, 0, 36, 28, 0, 34, 0, 0, 48, 0, 54, 46, 0, 52, 0});
  expect("axis: 2 kernel_size: 3 stride: 2 pad: 1", {2, 1, 2, 4}, {2, 1, 6, 2},
         {0, 2, 1, 3, 2, 4, 0, 6, 5, 7, 6, 8, 0, 10, 9, 11, 10, 12, 0, 14, 13, 15, 14, 16});
  // A kernel may overhang the input by less than its stride.
  expect("kernel_size: 3 stride: 2", {1, 1, 2, 3, 2}, {1, 27, 1, 1, 1},
         {1, 2, 0, 3, 4, 0, 5, 6, 0, 7, 8, 0, 9, 10, 0, 11, 12, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0});
}

}  // namespace
}  // namespace infer::test
