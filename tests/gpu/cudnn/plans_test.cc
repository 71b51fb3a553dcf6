// Builds cuDNN's real plans with no GPU, from the description of one. Nothing is run.

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <set>

#include "src/cuda/cublas_plans.hpp"
#include "src/cuda/cudnn_plans.hpp"
#include "tests/support/files.hpp"

namespace infer::test {
namespace {

#if CUDNN_VERSION >= 90800

using gpu::ConvolutionSpec;

/// An H100, by its data sheet.
constexpr char kProfile[] = R"({"deviceVer":900,"multiProcessorCount":132,"warpSize":32,
  "maxSharedMemoryPerBlock":49152,"maxSharedMemoryPerBlockOptin":232448,
  "reservedSharedMemoryPerBlock":1024,"maxRegistersPerSM":65536,"maxCtasPerSM":32,
  "maxThreadsPerBlock":1024,"maxBlockSize":[1024,1024,64],"maxThreadsPerSM":2048,
  "regsPerBlock":65536,"totalGlobalMem":85029158912,"smClockRateKHz":1980000,
  "l2CacheSize":52428800,"maxGridSize":[2147483647,65535,65535],"memClockRateKHz":2619000,
  "pciDeviceId":0,"isTccDriver":0,"supportCoopLaunch":1,"cudaDeviceId":0,"driverVer":13000,
  "deviceName":"NVIDIA H100 80GB HBM3"})";

cuda::CudnnTarget H100() {
  return {.profile = cuda::Descriptor(CUDNN_BACKEND_DEVICEPROP_DESCRIPTOR)
                         .Set(CUDNN_ATTR_DEVICEPROP_JSON_REPRESENTATION, CUDNN_TYPE_CHAR,
                              sizeof kProfile, kProfile)
                         .Finalize()};
}

/// The distinct convolutions in a file that the stand-in wrote. Its products can only be described
/// to cuBLASLt, which has no plans without a GPU.
std::set<ConvolutionSpec> ReadSpecs(const std::filesystem::path& file) {
  std::set<ConvolutionSpec> specs;
  std::ifstream stream(file, std::ios::binary);
  for (gpu::LibrarySpec spec; stream.read(reinterpret_cast<char*>(&spec), sizeof spec);) {
    if (const auto* product = std::get_if<gpu::ProductSpec>(&spec)) {
      EXPECT_NO_THROW(cuda::Matmul{*product});
    } else {
      specs.insert(std::get<ConvolutionSpec>(spec));
    }
  }
  return specs;
}

/// What the executor asks for when it runs a net.
std::set<ConvolutionSpec> SpecsOf(const std::string& prototxt, Precision precision) {
  const TempDir dir;
  const ScopedEnv module("INFER_CUDA_MODULE", Built("../lib/libinfer_stand_in.so"));
  const ScopedEnv log("STAND_IN_SPECS", dir.path() / "log");
  const ScopedEnv no_cache("INFER_TUNING_CACHE", "");
  SeededNet(prototxt, {.device = Device::Gpu(0), .precision = precision}).Prepare();
  return ReadSpecs(dir.path() / "log");
}

std::string Describe(const ConvolutionSpec& spec) {
  using ::testing::PrintToString;
  return fmt::format("x {} at {}, w {}, y {} at {}, pad {}, stride {}, transposed {}, z at {}",
                     PrintToString(spec.x.dims), PrintToString(spec.x.strides),
                     PrintToString(spec.w.dims), PrintToString(spec.y.dims),
                     PrintToString(spec.y.strides), PrintToString(spec.pad),
                     PrintToString(spec.stride), spec.transposed, PrintToString(spec.z.strides));
}

/// Each must have a plan as it is, or else without what is fused. Returns how many have as they
/// are.
std::size_t ExpectPlans(const std::set<ConvolutionSpec>& specs) {
  const cuda::CudnnTarget target = H100();
  const auto has_plan = [&](const ConvolutionSpec& spec) {
    return std::ranges::any_of(cuda::ListPlans(target, spec), [&](const gpu::PlanOffer& offer) {
      const auto plan = cuda::BuildPlan(target, spec, offer.name);
      return plan && plan->workspace_bytes() <= NetOptions().gpu_workspace_limit;
    });
  };
  std::size_t as_asked = 0;
  for (ConvolutionSpec spec : specs) {
    if (has_plan(spec)) {
      ++as_asked;
      continue;
    }
    spec.fusion = {};
    EXPECT_TRUE(has_plan(spec)) << Describe(spec);
  }
  return as_asked;
}

TEST(CudnnPlans, ExistForEachKindOfConvolutionInEachPrecision) {
  const std::string net = Input("x", {2, 3, 32, 32}) + Conv("x", "a", 32, 7, 3, "stride: 2") +
                          Op("ReLU", "a", "a") + Conv("a", "b", 32, 3, 1, "group: 16") +
                          Conv("b", "c", 32, 3, 2, "dilation: 2 group: 2") +
                          Op("Eltwise", "a c", "d") + Op("ReLU", "d", "d") +
                          Conv("d", "e", 24, 5, 2, "bias_term: false") + Op("Concat", "e d", "f") +
                          Op("Deconvolution", "f", "y",
                             "convolution_param { num_output: 8 kernel_size: 4 stride: 2 pad: 1 }");
  for (const Precision precision : {Precision::kFp32, Precision::kTf32, Precision::kFp16}) {
    const std::set specs = SpecsOf(net, precision);
    EXPECT_EQ(specs.size(), 5U);
    // cuDNN does not fuse a residual whose strides differ from the result's, as those of "d" do.
    EXPECT_GE(ExpectPlans(specs), 4U);
  }
}

ConvolutionSpec CommonSpec(Precision precision) {
  return *SpecsOf(Input("x", {1, 64, 16, 16}) + Conv("x", "y", 64, 3, 1, "stride: 2") +
                      Op("ReLU", "y", "y"),
                  precision)
              .begin();
}

TEST(CudnnPlans, TrueFp32PassesOverThoseWithTensorCoresEvenIfTheyAreAskedForByName) {
  const ConvolutionSpec fp32 = CommonSpec(Precision::kFp32);
  const auto exact = cuda::ListPlans(H100(), fp32);
  const auto rounding = cuda::ListPlans(H100(), CommonSpec(Precision::kTf32));
  EXPECT_GT(exact.size(), 0U);
  EXPECT_LT(exact.size(), rounding.size());
  for (const gpu::PlanOffer& offer : rounding) {
    if (std::ranges::count(exact, offer.name, &gpu::PlanOffer::name) > 0) continue;
    EXPECT_EQ(cuda::BuildPlan(H100(), fp32, offer.name), nullptr) << offer.name;
  }
}

TEST(CudnnPlans, AreBuiltAgainFromTheirNamesAlone) {
  for (const Precision precision : {Precision::kFp32, Precision::kTf32, Precision::kFp16}) {
    const ConvolutionSpec spec = CommonSpec(precision);
    const auto offers = cuda::ListPlans(H100(), spec);
    ASSERT_FALSE(offers.empty());
    for (const gpu::PlanOffer& offer : offers)
      EXPECT_NE(cuda::BuildPlan(H100(), spec, offer.name), nullptr) << offer.name;
  }
}

/// One engine serves many tile sizes, and splits a long sum only if its knobs say so.
TEST(CudnnPlans, KeepTheKnobsThatTheHeuristicsChose) {
  const ConvolutionSpec spec{.precision = Precision::kFp16,
                             .x = {{1, 512, 7, 7}, {25088, 1, 3584, 512}},
                             .w = {{4096, 512, 7, 7}, {25088, 1, 3584, 512}},
                             .y = {{1, 4096, 1, 1}, {4096, 1, 4096, 4096}},
                             .stride = {1, 1},
                             .dilation = {1, 1}};
  int changed = 0;
  for (const gpu::PlanOffer& offer : cuda::ListPlans(H100(), spec)) {
    const auto whole = cuda::BuildPlan(H100(), spec, offer.name);
    const auto bare = cuda::BuildPlan(H100(), spec, offer.name.substr(0, offer.name.find(' ', 7)));
    changed += whole && bare && whole->workspace_bytes() != bare->workspace_bytes() ? 1 : 0;
  }
  EXPECT_GT(changed, 0);
}

TEST(CudnnPlans, OfOtherNamesDoNotExist) {
  const ConvolutionSpec spec = CommonSpec(Precision::kFp32);
  for (const char* name : {"", "first", "engine", "engine -1", "engine 99999", "engine 0 1",
                           "engine 0 9999=1", "engine 99999999999999999999", "engine 4294967296"})
    EXPECT_EQ(cuda::BuildPlan(H100(), spec, name), nullptr) << name;
}

TEST(CudnnPlans, ExistForARelu6) {
  ConvolutionSpec spec = CommonSpec(Precision::kFp32);
  spec.fusion.relu_limit = 6;
  EXPECT_EQ(ExpectPlans({spec}), 1U);
}

TEST(CudnnPlans, ExistForEveryLoggedConvolution) {
  const char* log = std::getenv("STAND_IN_SPECS");
  if (log == nullptr) GTEST_SKIP() << "STAND_IN_SPECS names no log of earlier runs";
  const std::set specs = ReadSpecs(log);
  ASSERT_FALSE(specs.empty());
  fmt::print("{} of {} distinct convolutions have a plan just as they were asked for\n",
             ExpectPlans(specs), specs.size());
}

#else

TEST(CudnnPlans, NeedANewerCudnn) { GTEST_SKIP() << "plans without a GPU need cuDNN 9.8"; }

#endif

}  // namespace
}  // namespace infer::test
