#include "infer/c_api.h"

#include <array>
#include <memory>
#include <thread>

#include "infer/version.hpp"
#include "tests/support/files.hpp"

namespace infer::test {
namespace {

using testing::ElementsAre;
using Handle = std::unique_ptr<infer_net, decltype(&infer_net_destroy)>;

class CApi : public testing::Test {
 protected:
  CApi() { EXPECT_EQ(infer_options_create(&options_), INFER_OK); }
  ~CApi() override { infer_options_destroy(options_); }

  /// Null if it fails.
  Handle Load(const std::string& text) {
    infer_net* net = nullptr;
    infer_net_load(dir_.Write("net.prototxt", text).c_str(), nullptr, options_, &net);
    return {net, infer_net_destroy};
  }

  static Floats Run(infer_net* net, Floats values) {
    const std::array shape = {1, static_cast<int>(values.size())};
    EXPECT_EQ(infer_net_set_input(net, "x", shape.data(), 2, values.data()), INFER_OK);
    EXPECT_EQ(infer_net_forward(net), INFER_OK);
    EXPECT_EQ(infer_net_get_values(net, "y", values.data(), values.size()), INFER_OK);
    return values;
  }

  TempDir dir_;
  infer_options* options_ = nullptr;
  std::string text_ = Input("x", {1, 2}) + Op("AbsVal", "x", "y");
};

TEST_F(CApi, RunsANetAtAnyShape) {
  const Handle net = Load(text_);
  EXPECT_STREQ(infer_net_input_name(net.get(), 0), "x");
  EXPECT_STREQ(infer_net_output_name(net.get(), 0), "y");
  EXPECT_EQ(infer_net_output_name(net.get(), 1), nullptr);
  EXPECT_EQ(infer_net_warning(net.get(), 0), nullptr);
  EXPECT_THAT(Run(net.get(), {-1, 2, -3}), ElementsAre(1, 2, 3));

  const int* shape = nullptr;
  size_t axes = 0;
  ASSERT_EQ(infer_net_get_shape(net.get(), "y", &shape, &axes), INFER_OK);
  EXPECT_THAT(std::span(shape, axes), ElementsAre(1, 3));
  int gpu = 0;
  EXPECT_EQ(infer_net_get_gpu(net.get(), &gpu), INFER_OK);
  EXPECT_EQ(gpu, -1);
  EXPECT_STREQ(infer_version(), kVersion);
}

TEST_F(CApi, ACloneOutlivesItsOriginal) {
  infer_net* clone = nullptr;
  ASSERT_EQ(infer_net_clone(Load(text_).get(), &clone), INFER_OK);
  EXPECT_THAT(Run(Handle(clone, infer_net_destroy).get(), {-4}), ElementsAre(4));
}

TEST_F(CApi, OptionsCount) {
  const std::string unsized = Op("Input", "", "x") + Conv("x", "y", 1, 3);
  EXPECT_EQ(Load(unsized), nullptr);
  EXPECT_THAT(infer_last_error(), HasSubstr("net.prototxt:"));
  const std::array shape = {1, 1, 3, 3};
  ASSERT_EQ(infer_options_set_input_shape(options_, "x", shape.data(), 4), INFER_OK);
  EXPECT_NE(Load(unsized), nullptr);

  ASSERT_EQ(infer_options_set_threads(options_, -1), INFER_OK);
  EXPECT_EQ(Load(text_), nullptr);
  EXPECT_THAT(infer_last_error(), HasSubstr("threads"));
  ASSERT_EQ(infer_options_set_threads(options_, 1), INFER_OK);
  ASSERT_EQ(infer_options_set_gpu(options_, 999), INFER_OK);
  EXPECT_EQ(Load(text_), nullptr) << "never silently on the CPU";
}

TEST_F(CApi, AFailureHasACodeAndAMessageForItsThread) {
  const Handle net = Load(text_);
  float value = 0;
  const int length = 1;
  EXPECT_EQ(infer_net_forward(nullptr), INFER_INVALID_ARGUMENT);
  EXPECT_STREQ(infer_last_error(), "`net` is NULL");
  EXPECT_EQ(infer_net_get_values(net.get(), "x", &value, 1), INFER_INVALID_ARGUMENT);
  EXPECT_THAT(infer_last_error(), HasSubstr("has 2 values"));
  EXPECT_EQ(infer_net_get_values(net.get(), "z", &value, 1), INFER_REFUSED);
  EXPECT_EQ(infer_net_set_input(net.get(), "y", &length, 1, &value), INFER_REFUSED);
  std::thread([] { infer_net_forward(nullptr); }).join();
  EXPECT_THAT(infer_last_error(), HasSubstr("\"y\" is not an input"));
  EXPECT_THAT(Run(net.get(), {-1}), ElementsAre(1));
}

}  // namespace
}  // namespace infer::test
