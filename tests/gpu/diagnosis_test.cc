// Each cause of "no GPU" has a message of its own, and `infer` reports it.

#include <list>
#include <nlohmann/json.hpp>

#include "src/gpu/survey.hpp"
#include "src/os/resources.hpp"
#include "tests/gpu/on_gpu.hpp"
#include "tests/support/files.hpp"

namespace infer::test {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::EndsWith;
using ::testing::Not;

class Diagnosis : public OnStandIn {
 protected:
  static std::string Refusal(std::initializer_list<std::pair<const char*, std::string>> variables,
                             int ordinal = 0) {
    std::list<ScopedEnv> environment;
    for (const auto& [name, value] : variables) environment.emplace_back(name, value);
    return ErrorOf([&] { Net::FromMemory(Input("x", {1}), {}, {.device = Device::Gpu(ordinal)}); });
  }

  static std::string Hidden(const std::string& value) {
    return Refusal({{"STAND_IN_GPUS", "0"}, {"CUDA_VISIBLE_DEVICES", value}});
  }

  int Infer(std::string_view arguments) { return RunProgram("infer", arguments, dir_); }

  TempDir dir_;
};

TEST_F(Diagnosis, TheModule) {
  EXPECT_THAT(Refusal({{"INFER_CUDA_MODULE", "/no/such.so"}}),
              HasSubstr("cannot be loaded (/no/such.so"));
  EXPECT_THAT(Refusal({{"INFER_CUDA_MODULE", "libm.so.6"}}),
              HasSubstr("is not the CUDA module of infer"));
  EXPECT_THAT(gpu::ExplainLoadFailure("/lib/libinfer_cuda.so", "libcudnn.so.9: cannot open", true),
              AllOf(HasSubstr("libcudnn.so.9"), HasSubstr("LD_LIBRARY_PATH")));
  const TempDir package;
  const std::string module = package.Write("__init__.py", "").replace_filename("libinfer_cuda.so");
  EXPECT_THAT(gpu::ExplainLoadFailure(module, "libcudnn_graph.so.9: cannot open", true),
              HasSubstr("pip install 'libinfer[cuda]'"));
  EXPECT_THAT(gpu::ExplainLoadFailure(module, "libcublasLt.so.12: cannot open", true),
              HasSubstr("pip install nvidia-cudnn-cu12"));
  const std::string absent = "libinfer_cuda.so: cannot open";
  EXPECT_THAT(gpu::ExplainLoadFailure("libinfer_cuda.so", absent, true),
              HasSubstr("neither beside libinfer"));
  EXPECT_THAT(gpu::ExplainLoadFailure("libinfer_cuda.so", absent, false),
              HasSubstr("built without CUDA"));
}

TEST_F(Diagnosis, TheDriver) {
  const char* status = "STAND_IN_COUNT_STATUS";
  EXPECT_THAT(Refusal({{status, "35"}, {"STAND_IN_DRIVER", "0"}}),
              HasSubstr("no NVIDIA driver is installed"));
  EXPECT_THAT(Refusal({{status, "35"}, {"STAND_IN_DRIVER", "12040"}}),
              HasSubstr("too old: it supports CUDA 12.4, and infer was built with CUDA 13.0"));
  EXPECT_THAT(Refusal({{status, "34"}, {"STAND_IN_DRIVER", "0"}}), HasSubstr("toolkit's stub"));
  EXPECT_THAT(Refusal({{status, "803"}}), HasSubstr("do not match"));
  EXPECT_THAT(Refusal({{status, "3"}}), HasSubstr("fork()"));
  EXPECT_THAT(Refusal({{status, "999"}}), HasSubstr("fails with error 999"));
  EXPECT_THAT(Refusal({{status, "100"}}), HasSubstr("finds no device"));
}

TEST_F(Diagnosis, TheVariable) {
  EXPECT_THAT(Hidden(""), HasSubstr("set but empty"));
  EXPECT_THAT(Hidden("-1"), HasSubstr("has -1, which hides every GPU"));
  EXPECT_THAT(Hidden("\"0\""), HasSubstr("quotes as part of its value"));
  EXPECT_THAT(Hidden("all"), HasSubstr(R"("all", which is neither a number nor a UUID)"));
  EXPECT_THAT(Hidden("1, 1"), HasSubstr("lists 1 twice"));
  EXPECT_THAT(Hidden("7"), HasSubstr("CUDA_VISIBLE_DEVICES=7 leaves no device"));
  EXPECT_THAT(Refusal({{"STAND_IN_COUNT_STATUS", "35"},
                       {"STAND_IN_DRIVER", "0"},
                       {"CUDA_VISIBLE_DEVICES", "'0'"}}),
              AllOf(HasSubstr("no NVIDIA driver"), HasSubstr("quotes")));
  EXPECT_THAT(Refusal({{"INFER_CUDA_MODULE", "/no/such.so"}, {"CUDA_VISIBLE_DEVICES", "-1"}}),
              HasSubstr("has -1"));
}

TEST_F(Diagnosis, TheOrdinal) {
  EXPECT_EQ(
      Refusal({{"STAND_IN_GPUS", "1"}, {"CUDA_VISIBLE_DEVICES", "2"}}, 1),
      "GPU 1 was requested, but CUDA_VISIBLE_DEVICES=2 leaves one device, numbered 0 (stand-in, "
      "not a real GPU, PCI FFFF:00:00.0). To run on the CPU instead, set INFER_DEVICE=cpu.");
  EXPECT_THAT(Refusal({{"STAND_IN_GPUS", "1"}, {"CUDA_VISIBLE_DEVICES", "0-2"}}, 1),
              HasSubstr("reads as just 0"));
  EXPECT_THAT(ErrorOf([] { set_device(2); }), HasSubstr("this machine has 2 devices"));
  EXPECT_EQ(current_device(), Device::Gpu(0));
}

TEST_F(Diagnosis, TheCard) {
  EXPECT_THAT(
      Refusal({{"STAND_IN_CAPABILITY", "52"}}),
      HasSubstr("capability 5.2, and CUDA 13.0 needs 7.5 or more. Build infer with CUDA 12"));
  EXPECT_THAT(Refusal({{"STAND_IN_CAPABILITY", "35"}}), HasSubstr("No CUDA release"));
  EXPECT_THAT(Refusal({{"STAND_IN_CAPABILITY", "90"}, {"STAND_IN_START_STATUS", "209"}}),
              HasSubstr("built for 75, 80. Build it with -DCMAKE_CUDA_ARCHITECTURES=90."));
  EXPECT_THAT(Refusal({{"STAND_IN_START_STATUS", "46"}}), HasSubstr("exclusive mode"));
}

TEST_F(Diagnosis, TheNumaNodeIsFoundUnderLinuxsSpellingOrIsUnknown) {
  std::filesystem::create_directory(dir_.path() / "0000:3b:00.0");
  dir_.Write("0000:3b:00.0/numa_node", "1\n");
  EXPECT_EQ(os::NumaNode("00000000:3B:00.0", dir_.path()), 1);
  dir_.Write("0000:3b:00.0/numa_node", "-1\n");
  EXPECT_EQ(os::NumaNode("0000:3B:00.0", dir_.path()), std::nullopt);
  EXPECT_EQ(os::NumaNode("0000:00:00.0", dir_.path()), std::nullopt);
}

TEST_F(Diagnosis, DeviceQueryListsExplainsAndEndsWithAVerdict) {
  const ScopedEnv visible("CUDA_VISIBLE_DEVICES", "3,1");
  ASSERT_EQ(Infer("device_query -gpu 1"), 0) << dir_.Read("err");
  EXPECT_THAT(dir_.Read("out"),
              AllOf(HasSubstr("a stand-in for tests"),
                    HasSubstr("3 becomes GPU 0, 1 becomes GPU 1"), HasSubstr("fastest first"),
                    ContainsRegex("8.6 +7629 MiB +GPU-stand-in-1 +FFFF:01:00.0 +unknown"),
                    HasSubstr("nvidia-smi may list no process"),
                    ContainsRegex("\nGPU 1 [^\n]* works: it ran 7 of 7 layers[^\n]*\n$")));
  ASSERT_EQ(Infer("device_query -json -gpu 0"), 0);
  const auto report = nlohmann::json::parse(dir_.Read("out"));
  EXPECT_EQ(report["devices"][1]["uuid"], "GPU-stand-in-1");
  EXPECT_EQ(report["CUDA_VISIBLE_DEVICES"]["value"], "3,1");
  EXPECT_EQ(report["works"], true);
}

TEST_F(Diagnosis, DeviceQueryDoesNotPassAGpuOnWhichCudnnFails) {
  const ScopedEnv injected("STAND_IN_FAULT", "no_plans");
  EXPECT_EQ(Infer("device_query -gpu 0"), 1);
  EXPECT_THAT(dir_.Read("err"), HasSubstr("no plan of cuDNN's"));
}

TEST_F(Diagnosis, WithoutAGpuOnlyARequestForOneFails) {
  const ScopedEnv none("STAND_IN_GPUS", "0");
  EXPECT_EQ(Infer("device_query"), 0);
  EXPECT_THAT(dir_.Read("out"),
              HasSubstr("There is no GPU to use: the NVIDIA driver finds no device"));
  for (const char* arguments : {"device_query -gpu 0", "time -gpu 0"}) {
    EXPECT_EQ(Infer(arguments), 1);
    EXPECT_THAT(dir_.Read("err"), HasSubstr("finds no device"));
  }
  EXPECT_THAT(ErrorOf(ListGpus), HasSubstr("finds no device"));
}

TEST_F(Diagnosis, TheOverrideIsNeverTakenForAGpu) {
  const ScopedEnv cpu("INFER_DEVICE", "cpu");
  dir_.Write("m", SmallNet());
  EXPECT_EQ(Infer("device_query -gpu 0"), 1);
  EXPECT_EQ(Infer("time -model m -gpu 0"), 0);
  EXPECT_THAT(dir_.Read("err"), EndsWith("on the CPU, since INFER_DEVICE=cpu overrides -gpu\n"));
  EXPECT_THAT(dir_.Read("out"), Not(HasSubstr("GPU")));
}

TEST(GpuTool, TimePutsTheCpuAndTheGpuSideBySide) {
  const TempDir dir;
  dir.Write("m", SmallNet());
  ASSERT_EQ(RunProgram("infer", "time -model m -gpu 0", dir), 0) << dir.Read("err");
  EXPECT_THAT(dir.Read("err"), HasSubstr("infer: ran 5 of 5 layers on GPU 0"));
  EXPECT_THAT(dir.Read("out"),
              AllOf(ContainsRegex("CPU ms +GPU ms +speed-up"),
                    HasSubstr("1 to the GPU (6400 bytes"), HasSubstr("Largest difference")));

  ASSERT_EQ(RunProgram("infer", "time -model m -gpu 0 -precision fp16 -json", dir), 0);
  const auto report = nlohmann::json::parse(dir.Read("out"));
  EXPECT_GT(report["largest_difference"], 1e-6);
  EXPECT_LT(report["largest_difference"], 1e-2);
  EXPECT_EQ(report["downloads"]["bytes"], 40);
  EXPECT_GT(report["steps"][1]["cpu_median_ms"], 0);
}

TEST(GpuTool, TimeMatchesStepsByTheirLayers) {
  const TempDir dir;
  // In half precision the GPU leaves the two layers with the mask to the host, and the CPU fuses
  // all.
  dir.Write("m", Input("x", {1, 2, 8, 8}) + Conv("x", "a", 4, 1) +
                     Op("Pooling", "a", "b mask", "pooling_param { kernel_size: 2 stride: 2 }") +
                     Conv("b", "c", 4, 1) + Op("Upsample", "c mask", "d") + Conv("d", "y", 4, 1));
  ASSERT_EQ(RunProgram("infer", "time -model m -gpu 0 -precision fp16", dir), 0) << dir.Read("err");
  ASSERT_EQ(RunProgram("infer", "time -model m -gpu 0 -precision fp16 -json", dir), 0);
  const auto report = nlohmann::json::parse(dir.Read("out"));
  int convolutions = 0;
  for (const auto& step : report["steps"]) {
    if (step["gflop_per_s"] > 0) convolutions += step["cpu_median_ms"].is_number() ? 1 : 0;
    if (step["method"] == "output" && step["layers"][0] != "y") {
      EXPECT_TRUE(step["cpu_median_ms"].is_null()) << step;
    }
  }
  EXPECT_EQ(convolutions, 3);
}

TEST_F(Diagnosis, TimeTakesSeveralGpusAndRunOnlyOne) {
  dir_.Write("m", SmallNet());
  ASSERT_EQ(Infer("time -model m -gpu all -iterations 1"), 0) << dir_.Read("err");
  EXPECT_THAT(dir_.Read("out"),
              ContainsRegex("on GPU 0 .*Largest difference.*on GPU 1 .*Largest difference"));
  ASSERT_EQ(Infer("time -model m -gpu 1,0 -iterations 1 -json"), 0);
  const auto reports = nlohmann::json::parse(dir_.Read("out"));
  ASSERT_EQ(reports.size(), 2U);
  EXPECT_EQ(reports[0]["device"], "gpu:1");
  EXPECT_EQ(reports[1]["device"], "gpu:0");
  EXPECT_EQ(Infer("run -model m -output y=y.npy -gpu 0,1"), 2);
  EXPECT_THAT(dir_.Read("err"), HasSubstr("runs on one GPU"));
}

}  // namespace
}  // namespace infer::test
