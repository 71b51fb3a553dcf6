// Net::ForwardUnlessCancelled.

#include "tests/support/nets.hpp"

namespace infer::test {
namespace {

TEST(Cancelling, StopsAtAnyCheckAndLeavesTheNetUsable) {
  const std::string text = Input("x", {1, 4, 6, 6}) + Conv("x", "a", 8, 3, 1) +
                           Conv("a", "b", 8, 1) + HostLayer("b", "c") + Conv("c", "d", 8, 1) +
                           Op("Softmax", "d", "y");
  for (const NetOptions& options : {NetOptions(), kPlain}) {
    Net net = SeededNet(text, options);
    Net plain = SeededNet(text, kPlain);
    plain.Forward();
    int checks = 0;
    ASSERT_TRUE(net.ForwardUnlessCancelled([&] { return ++checks < 0; }));
    EXPECT_GE(checks, net.device().is_gpu() ? 3 : 5);
    for (int stop = 1; stop <= checks; ++stop) {
      int asked = 0;
      SeedInputs(net, 9);
      EXPECT_FALSE(net.ForwardUnlessCancelled([&] { return ++asked == stop; }));
      EXPECT_EQ(asked, stop);
      SeedInputs(net, 2);
      EXPECT_THAT(Values(*net.Forward()[0]), Near(Values(plain, "y")));
    }
    EXPECT_THAT(Values(net, "a"), Near(Values(plain, "a")));
  }
}

TEST(Cancelling, NeverLeavesHalfOfAnLstmsStateAdvanced) {
  const std::string text = Input("x", {2, 1, 3}) + Input("cont", {2, 1}) +
                           Op("LSTM", "x cont", "y", "recurrent_param { num_output: 4 }");
  Net plain = SeededNet(text, kPlain);
  Net net = SeededNet(text);
  for (Net* each : {&plain, &net}) {
    Set(*each->input_blobs()[1], {1, 1});
    each->Forward();
  }
  for (int stop = 1, asked = 0; !net.ForwardUnlessCancelled([&] { return ++asked == stop; });
       ++stop)
    asked = 0;
  EXPECT_THAT(Values(*net.output_blobs()[0]), Near(Values(*plain.Forward()[0])));
}

}  // namespace
}  // namespace infer::test
