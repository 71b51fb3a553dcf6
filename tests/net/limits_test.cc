#include "src/core/limits.hpp"

#include <fmt/ranges.h>

#include "src/core/budget.hpp"
#include "tests/support/files.hpp"

namespace infer::test {
namespace {

using internal::MemoryInUse;
using ::testing::AllOf;

std::string Repeated(std::string_view text, std::size_t times) {
  return fmt::format("{}", fmt::join(std::vector(times, text), ""));
}

TEST(Limits, AFileThatIsTooLargeIsRefusedUnread) {
  const TempDir dir;
  const auto file = dir.Write("vast", "");
  std::filesystem::resize_file(file, limits::kBinaryFileBytes + 1);  // Takes no room.
  Blob blob;
  Net net = Net::FromMemory(Input("x", {1}));
  EXPECT_THAT(ErrorOf([&] { Net{file}; }),
              AllOf(HasSubstr("vast: the file exceeds the limit of 64 MiB"), HasSubstr("swapped")));
  EXPECT_THAT(ErrorOf([&] { ReadParams(file); }), HasSubstr("limit of 64 MiB"));
  EXPECT_THAT(ErrorOf([&] { ReadLabels(file); }), HasSubstr("limit of 1024 MiB"));
  EXPECT_THAT(ErrorOf([&] { ReadNpy(file, blob); }), HasSubstr("limit of 8192 MiB"));
  EXPECT_THAT(ErrorOf([&] { net.CopyTrainedLayersFrom(file); }), HasSubstr("limit of 8192 MiB"));
  EXPECT_THAT(ErrorOf([&] { Net{"/dev/zero"}; }), HasSubstr("limit of 64 MiB"));
}

TEST(Limits, OfAPrototxt) {
  const std::string longest(limits::kNameBytes, 'n');
  EXPECT_EQ(Net::FromMemory(Input(longest, {1})).input_names()[0], longest);
  EXPECT_THAT(ErrorOfLoading(Input(longest + "n", {1})), HasSubstr("limit of 512 bytes"));
  EXPECT_THAT(ErrorOfLoading(longest + "n: 1"), HasSubstr(":1: a name exceeds the limit"));
  EXPECT_THAT(ErrorOfLoading(Repeated("a{", 33)), HasSubstr("nest more than 32 deep"));
  EXPECT_THAT(ErrorOfLoading(Repeated("layer{}", limits::kLayers + 1)),
              HasSubstr("65537 layers exceed the limit"));
  EXPECT_THAT(ErrorOfLoading("a:[" + Repeated("1,", limits::kFields) + "1]"),
              HasSubstr("limit of 1048576 fields"));
  EXPECT_THAT(ErrorOfLoading(Input("x", Shape(33, 1))), HasSubstr("limit of 32 axes"));
  EXPECT_THAT(ErrorOfLoading(Input("x", {65536, 32768})), HasSubstr("limit of 2147483647 values"));
  EXPECT_THAT(ErrorOfLoading(Input("x", {1, 1, 1, 1}) +
                             Op("PriorBox", "x x", "y",
                                "prior_box_param {" + Repeated("min_size: 1 ", 129) + "}")),
              HasSubstr(R"("min_size" exceeds the limit of 128 values)"));
}

TEST(Limits, OfACaffemodel) {
  Net net = Net::FromMemory(Input("x", {1}));
  const auto error = [&](const std::string& file) {
    return ErrorOf([&] { net.CopyTrainedLayersFrom(Bytes(file)); });
  };
  EXPECT_THAT(error(StoredLayer("x", std::vector<std::string>(1025))),
              HasSubstr("limit of 1024 blobs"));
  EXPECT_THAT(error(Repeated(StoredLayer("a", {""}), limits::kLayers + 1)),
              HasSubstr("limit of 65536 layers"));
  EXPECT_THAT(error(StoredLayer("x", {BlobProto(Shape(33, 1), {1})})),
              HasSubstr("limit of 32 axes"));
}

TEST(Limits, ASequenceThatIsTooLongToUnroll) {
  Net net = SeededNet(Input("x", {1'000'000, 1, 1}) + Input("cont", {1'000'000, 1}) +
                      Op("LSTM", "x cont", "y", "recurrent_param { num_output: 1 }"));
  EXPECT_THAT(ErrorOf([&] { net.Forward(); }),
              HasSubstr(R"(layer "y" (LSTM): the plan exceeds the limit of 1048576 operations)"));
}

class MemoryLimit : public ::testing::Test {
 protected:
  MemoryLimit() { internal::SetMemoryLimit(MemoryInUse() + (16 << 20)); }
  ~MemoryLimit() override { internal::SetMemoryLimit(0); }
};

TEST_F(MemoryLimit, RefusesABlobWhenItGetsItsShape) {
  EXPECT_THAT(
      ErrorOfLoading(Input("x", {1, 1, 1, 1}) +
                     Op("Interp", "x", "y", "interp_param { height: 2000000000 width: 1 }")),
      AllOf(
          HasSubstr(
              R"(layer "y" (Interp): out of memory: a blob of shape 1x1x2000000000x1 would take 7629.4 MiB)"),
          HasSubstr("INFER_MEMORY_LIMIT")));
}

TEST_F(MemoryLimit, RefusesTheWeightsAsAWholeBeforeAnyIsFilled) {
  std::string model = Input("x", {1, 1024, 1, 1});
  for (const char* top : {"a", "b", "c", "d", "e"})
    model += Conv("x", top, 1024, 1, 0, "weight_filler { value: 1 }");
  EXPECT_THAT(ErrorOfLoading(model),
              HasSubstr("<prototxt>: out of memory: the weights would take 20.0 MiB"));
}

TEST_F(MemoryLimit, LeavesANetUsableAtASmallerShapeAndGetsAllBack) {
  const std::size_t before = MemoryInUse();
  for (const bool reference : {false, true}) {
    Net net = SeededNet(Input("x", {1, 1, 4, 4}) + Conv("x", "a", 8, 1) + Conv("a", "b", 8, 1) +
                            Op("Eltwise", "a b", "y"),
                        {.reference = reference});
    const Floats expected = Values(*net.Forward()[0]);
    net.input_blobs()[0]->Reshape(1, 1, 600, 600);
    EXPECT_THAT(ErrorOf([&] { net.Forward(); }), HasSubstr("in use, and the limit is"));
    net.input_blobs()[0]->Reshape(1, 1, 4, 4);
    SeedInputs(net, 2);
    EXPECT_EQ(Values(*net.Forward()[0]), expected);
  }
  EXPECT_EQ(MemoryInUse(), before);
}

TEST_F(MemoryLimit, ComesFromTheEnvironment) {
  const auto limit_of = [](const char* text) {
    const ScopedEnv variable("INFER_MEMORY_LIMIT", text);
    internal::SetMemoryLimit(0);
    return internal::MemoryLimit();
  };
  EXPECT_EQ(limit_of("1000"), 1000U);
  EXPECT_EQ(limit_of("800M"), 800U << 20);
  for (const char* text : {"4g", "4GB", "4GiB", "4Gi", "4 gb", "4096MB", "4294967296B"})
    EXPECT_EQ(limit_of(text), std::size_t{4} << 30) << text;
  EXPECT_EQ(limit_of("0.5G"), 512U << 20);
  EXPECT_EQ(limit_of("1.5KiB"), 1536U);
  for (const char* wrong :
       {"0", "0.5", "-1G", "1,5G", "4GG", "4iB", "G", "nan", "inf", "lots", "99999999999T"})
    EXPECT_THAT(ErrorOf([&] { limit_of(wrong); }), HasSubstr("must be a size such as")) << wrong;
}

TEST_F(MemoryLimit, ABadValueIsBlamedOnTheVariableAndNotOnAFile) {
  const TempDir dir;
  const auto model = dir.Write("deploy.prototxt", Input("x", {1}));
  const ScopedEnv variable("INFER_MEMORY_LIMIT", "lots");
  internal::SetMemoryLimit(0);
  EXPECT_THAT(ErrorOf([&] { const Net net(model); }),
              ::testing::StartsWith(R"(INFER_MEMORY_LIMIT: it is "lots")"));
}

}  // namespace
}  // namespace infer::test
