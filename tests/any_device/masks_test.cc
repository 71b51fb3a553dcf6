// Pooling's mask, and the Upsample that follows it, in the plan.

#include <cmath>

#include "tests/support/harness.hpp"

namespace infer::test {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::IsSupersetOf;
using ::testing::Not;

std::string Upsample(std::string_view bottoms, std::string_view top, int height, int width) {
  return Op("Upsample", bottoms, top,
            fmt::format("upsample_param {{ upsample_h: {} upsample_w: {} }}", height, width));
}

TEST(FastPath, MasksAndUpsampling) {
  const auto methods = CheckRandomNets(80, [](Dice& dice) {
    const Shape x = {dice.Between(1, 3), dice.Channels(), dice.Between(4, 24), dice.Between(4, 24)};
    const Shape kernel = {dice.Between(1, 4), dice.Between(1, 4)};
    const Shape rest = {dice.Between(1, 3), dice.Between(1, 3), dice.Between(0, kernel[0] - 1),
                        dice.Between(0, kernel[1] - 1), dice.Between(0, 1)};
    const std::string window = fmt::format(
        "pooling_param {{ kernel_h: {} kernel_w: {} stride_h: {} stride_w: {} pad_h: {} pad_w: {} "
        "round_mode: {} }}",
        kernel[0], kernel[1], rest[0], rest[1], rest[2], rest[3], rest[4]);
    // The ReLU makes ties. Windows that overlap share indices, and "other" shows which of them won.
    return Input("x", x) + Input("z", x) + Op("Concat", "x z", "both") +
           Op("ReLU", "both", "both") + Op("Slice", "both", "a b") +
           Op("Pooling", "b", "pooled mask", window) + Op("Pooling", "a", "other", window) +
           Upsample("other mask", "same", x[2], x[3]) + Op("Concat", "x same", "joined") +
           Upsample("other mask", "larger", x[2] + 1, x[3] + 2);
  });
  EXPECT_THAT(methods, Not(Contains("plain")));
  if (current_device().is_gpu()) return;
  EXPECT_THAT(methods, IsSupersetOf({"locate maxima", "unpool", "scatter"}));
}

TEST(Pooling, AWindowWithoutAMaximumHasThePlaceMinusOne) {
  ExpectGives({Input("x", {1, 1, 1, 6}) + Op("Pooling", "x", "largest y",
                                             "pooling_param { kernel_h: 1 kernel_w: 2 stride: 2 }"),
               {{NAN, -INFINITY, NAN, -5, 0, 0}},
               {},
               {1, 1, 1, 3},
               {-1, 3, 4}});
}

const std::string kGivenMask =
    Input("x", {1, 2, 1, 3}) + Input("mask", {1, 2, 1, 3}) + Upsample("x mask", "y", 2, 2);

TEST(Upsample, KeepsTheLastValueForAPlaceAndDropsThoseForMinusOne) {
  ExpectGives({kGivenMask,
               {Ramp(6, 1), {3, 0, 3, -1, 1.5, -1}},
               {},
               {1, 2, 2, 2},
               {2, 0, 0, 3, 0, 5, 0, 0}});
}

TEST(Upsample, NamesTheFirstPlaceOutsideItsOutputAndCanGoOn) {
  Net net = Net::FromMemory(kGivenMask);
  Set(*net.blob_by_name("x"), Ramp(6, 1));
  for (const float index : {4.0F, -2.0F, -0.5F, 3e9F, INFINITY, NAN}) {
    Set(*net.blob_by_name("mask"), {0, index, 8, 9, 1, 2});
    EXPECT_THAT(ErrorOf([&] { net.Forward(); }),
                AllOf(HasSubstr(R"(layer "y" (Upsample))"),
                      HasSubstr(fmt::format("points at pixel {} of 4", index))));
    Set(*net.blob_by_name("mask"), {0, 1, 2, 1, 2, 3});
    for (int run = 0; run < 3; ++run)
      EXPECT_THAT(Values(*net.Forward()[0]), ElementsAre(1, 2, 3, 0, 0, 4, 5, 6));
  }
}

TEST(Upsample, RefusesThePoolingsMaskOnceTheInputOutgrowsItsSize) {
  Net net = SeededNet(Input("x", {1, 3, 4, 4}) +
                      Op("Pooling", "x", "a mask", "pooling_param { kernel_size: 2 stride: 2 }") +
                      Upsample("a mask", "y", 4, 4));
  net.Forward();
  net.input_blobs()[0]->Reshape(1, 3, 6, 6);
  EXPECT_THAT(ErrorOf([&] { net.Forward(); }), HasSubstr("with upsample_h and upsample_w"));
}

}  // namespace
}  // namespace infer::test
