#pragma once

#include <cstdlib>
#include <string_view>

#include "tests/gpu/stand_in/stand_in.hpp"
#include "tests/support/files.hpp"
#include "tests/support/nets.hpp"

namespace infer::test {

/// gpu_test runs in GPU mode: on the stand-in, or with INFER_TEST_GPU=real on GPU 0.
inline bool OnRealGpu() {
  const char* choice = std::getenv("INFER_TEST_GPU");
  return choice != nullptr && std::string_view(choice) == "real";
}

/// For tests that steer the stand-in or read its counters.
class OnStandIn : public ::testing::Test {
 protected:
  void SetUp() override {
    if (OnRealGpu()) GTEST_SKIP() << "this needs the stand-in";
  }

  void TearDown() override {
    set_device(0);
    set_mode_gpu();
  }

  stand_in::Counters& counters_ = stand_in::counters();
};

/// For tests of the libraries' plans. On a card without room for our own kernel's tiles, they are
/// given every convolution.
class WithLibrariesOnly : public OnStandIn {
  ScopedEnv no_tiles_{"STAND_IN_SHARED_BYTES", "0"};
};

/// A residual block, a pooling and a classifier.
inline std::string SmallNet() {
  return Input("x", {2, 8, 10, 10}) + Conv("x", "a", 8, 3, 1) + Op("Eltwise", "a x", "sum") +
         Op("ReLU", "sum", "sum") +
         Op("Pooling", "sum", "pool", "pooling_param { pool: AVE global_pooling: true }") +
         Op("InnerProduct", "pool", "y", "inner_product_param { num_output: 5 }");
}

/// Checks a Forward of `net`, which SeededNet made from `prototxt`, against the plain layers.
inline void ExpectRightAnswer(Net& net, const std::string& prototxt = SmallNet(),
                              float tolerance = 2e-5F) {
  Net plain = SeededNet(prototxt, kPlain);
  plain.input_blobs()[0]->ReshapeLike(*net.input_blobs()[0]);
  SeedInputs(plain, 4);
  SeedInputs(net, 4);
  EXPECT_THAT(Values(*net.Forward()[0]), Near(Values(*plain.Forward()[0]), tolerance));
}

}  // namespace infer::test
