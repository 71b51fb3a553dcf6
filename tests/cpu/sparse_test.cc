// The products that skip zeros.

#include <cmath>
#include <limits>

#include "tests/support/harness.hpp"

namespace infer::test {
namespace {

using ::testing::Contains;

constexpr float kInfinity = std::numeric_limits<float>::infinity();

std::string Rectified(const Shape& input) { return Input("in", input) + Op("ReLU", "in", "x"); }

std::string Dense(int outputs, bool transpose = false) {
  return Op(
      "InnerProduct", "x", "y",
      fmt::format("inner_product_param {{ num_output: {} transpose: {} }}", outputs, transpose));
}

/// Makes the share of an input's values that are zero go from nearly all to none.
void Thin(const Net& net) {
  const std::span<float> values = net.input_blobs()[0]->mutable_cpu_span();
  const int width = net.input_blobs()[0]->width();
  const int height = net.input_blobs()[0]->height();
  for (int i = 0; i < std::ssize(values); ++i)
    values[i] = std::max(0.0F, values[i] + 4.0F * (i / width % height) / height - 1.9F);
}

/// Makes a third of the channels zero, and which those are changes along each row.
void ThinByChannels(const Net& net) {
  const Blob& input = *net.input_blobs()[0];
  const std::span<float> values = net.input_blobs()[0]->mutable_cpu_span();
  for (int i = 0; i < std::ssize(values); ++i) {
    const int channel = i / input.count(2);
    values[i] = (channel + i % input.width() / 15) % 3 == 0 ? 0 : std::abs(values[i]);
  }
}

TEST(SparseProduct, RandomConvolutionsGiveWhatThePlainLayersGive) {
  CheckRandomNets(50, [](Dice& dice) {
    const int groups = dice.Pick({1, 1, 1, 2});
    const int kernel = dice.Pick({1, 1, 2, 3});
    const Shape input = {dice.Between(1, 2), groups * dice.Between(16, 140), dice.Between(3, 9),
                         dice.Between(3, 12)};
    const int outputs = groups * dice.Between(64, 330);
    const std::string fields = fmt::format("group: {} stride: {}", groups, dice.Between(1, 2));
    std::string text = Rectified(input) + Conv("x", "y", outputs, kernel, kernel / 2, fields);
    if (dice.Flip()) text += Op("BatchNorm", "y", "y");
    if (dice.Flip())
      text += Conv("x", "r", outputs, kernel, kernel / 2, fields) + Op("Eltwise", "y r", "z");
    return text;
  });
}

TEST(SparseProduct, GivesTheBitsOfTheDenseOne) {
  const Shape input = {1, 100, 30, 20};
  for (const std::string& layer :
       {Conv("x", "y", 64, 1), Conv("x", "y", 90, 1), Conv("x", "y", 200, 1),
        Conv("x", "y", 256, 3, 1, "stride: 2"), Conv("x", "y", 294, 1, 0, "group: 2")}) {
    for (const auto thin : {Thin, ThinByChannels}) {
      ForEachIsa([&] {
        Net sparse = SeededNet(Rectified(input) + layer);
        Net dense = SeededNet(Input("x", input) + layer);
        thin(sparse);
        thin(dense);
        EXPECT_EQ(Values(*sparse.Forward()[0]), Values(*dense.Forward()[0]));
      });
    }
  }
}

TEST(DepthBlocks, ChangeNoBitWhetherOrNotZerosAreSkipped) {
  const std::string scaled = Op("BatchNorm", "y", "y") + Op("ReLU", "y", "y");
  for (const std::string& layers :
       {Conv("x", "y", 70, 1), Conv("x", "y", 5, 1), Conv("x", "y", 256, 1) + scaled,
        Conv("x", "y", 300, 3, 1, "stride: 2") + scaled,
        Conv("x", "y", 140, 2, 1, "group: 2") + scaled,
        Conv("x", "r", 278, 1) + Op("Eltwise", "r x", "y")}) {
    for (const auto thin : {Thin, ThinByChannels}) {
      ForEachIsa([&] {
        const auto answer = [&](std::size_t l2_bytes) {
          const ScopedL2 cache(l2_bytes);
          Net net = SeededNet(Rectified({1, 278, 5, 20}) + layers);
          thin(net);
          return Values(*net.Forward()[0]);
        };
        const Floats whole = answer(16 << 20);
        EXPECT_EQ(answer(8 << 10), whole);    // Parts of a tap.
        EXPECT_EQ(answer(128 << 10), whole);  // Several taps, with narrow panels.
        EXPECT_EQ(answer(2 << 20), whole);    // Several taps, with wide ones.
      });
    }
  }
}

TEST(SparseProduct, SkipsNeitherNaNNorAZeroThatMeetsInfinity) {
  const ScopedL2 cache(64 << 10);
  for (const std::string& prototxt :
       {Rectified({1, 64, 6, 6}) + Conv("x", "y", 256, 1), Rectified({1, 64, 1, 1}) + Dense(300)}) {
    for (const bool in_weights : {false, true}) {
      const auto answer = [&](const NetOptions& options) {
        Net net = SeededNet(prototxt, options);
        net.input_blobs()[0]->mutable_cpu_data()[0] = in_weights ? -1 : std::nanf("");
        if (in_weights) net.layer_by_name("y")->blobs()[0]->mutable_cpu_data()[0] = kInfinity;
        return Values(*net.Forward()[0]);
      };
      const Floats expected = answer(kPlain);
      ASSERT_TRUE(std::isnan(expected[0]));
      ForEachIsa([&] { EXPECT_THAT(answer({}), Near(expected)); });
    }
  }
}

TEST(VectorProduct, GivesWhatThePlainLayerGives) {
  const ScopedL2 cache(16 << 10);
  EXPECT_THAT(CheckRandomNets(20,
                              [](Dice& dice) {
                                const Shape input = {1, dice.Between(17, 300), 1, 1};
                                const int outputs = dice.Between(256, 700);
                                std::string text = Rectified(input) + Dense(outputs, dice.Flip());
                                if (dice.Flip()) text += Op("BatchNorm", "y", "y");
                                return dice.Flip() ? text + Op("PReLU", "y", "y") : text;
                              }),
              Contains("vector product"));
}

}  // namespace
}  // namespace infer::test
