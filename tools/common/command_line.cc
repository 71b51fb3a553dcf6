#include "tools/common/command_line.hpp"

#include <glog/logging.h>

#include <algorithm>
#include <cctype>
#include <csignal>
#include <exception>
#include <iostream>
#include <new>
#include <span>
#include <sstream>
#include <string>
#include <vector>

#include "infer/device.hpp"
#include "infer/error.hpp"
#include "infer/plugin.hpp"
#include "infer/version.hpp"
#include "src/core/precision.hpp"
#include "tools/common/gpu.hpp"
#include "tools/common/help.hpp"
#include "tools/common/number_list.hpp"
#include "tools/common/output.hpp"

namespace infer::cli {
namespace {

constexpr int kFailure = 1;
constexpr int kWrongUsage = 2;

constexpr char kModelSection[] = "Building the network";
constexpr char kDeviceSection[] = "Device and precision";

bool IsLetter(char c) { return std::isalpha(static_cast<unsigned char>(c)) != 0; }

/// CLI11 knows long flags only with two dashes, and wants its arguments last to first.
std::vector<std::string> ArgumentsForCli11(std::span<char*> words) {
  std::vector<std::string> arguments(words.begin(), words.end());
  for (std::string& word : arguments) {
    if (word == "--") break;
    if (word.size() > 2 && word[0] == '-' && IsLetter(word[1])) word.insert(0, 1, '-');
  }
  std::ranges::reverse(arguments);
  return arguments;
}

std::string WithSingleDashes(std::string text) {
  for (auto at = text.find("--"); at != std::string::npos; at = text.find("--", at + 1)) {
    if (IsLetter(text[at + 2])) text.erase(at, 1);
  }
  return text;
}

void TakeShape(const std::string& text, NetOptions& options) {
  const std::size_t equals = text.rfind('=');
  const Shape shape = ParseList<int>(text.substr(equals + 1));
  if (equals == std::string::npos || equals == 0 || shape.empty() || std::ranges::min(shape) < 1)
    throw CLI::ValidationError("--shape", "expected BLOB=N,C,H,W, not " + text);
  options.input_shapes[text.substr(0, equals)] = shape;
}

GpuList ParseGpus(const std::string& text, bool several) {
  constexpr int kMostOrdinal = 1 << 16;
  const auto fail = [&](const std::string& cause) { throw CLI::ValidationError("--gpu", cause); };
  if (!several && (text == "all" || text.find(',') != std::string::npos))
    fail("this command runs on one GPU, so give one number, not " + text);
  if (text == "all") return {.all = true};
  GpuList gpus;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find(',', start), text.size());
    const std::string word = CLI::detail::trim_copy(text.substr(start, end - start));
    int ordinal = 0;
    if (word.empty() || !CLI::detail::lexical_cast(word, ordinal) || ordinal < 0 ||
        ordinal > kMostOrdinal) {
      fail(std::string("expected a GPU's number, from 0") +
           (several ? ", several as in 0,1, or all" : "") + ", not \"" + text + "\"");
    }
    if (std::ranges::count(gpus.ordinals, ordinal) > 0) fail("GPU " + word + " is given twice");
    gpus.ordinals.push_back(ordinal);
    start = end + 1;
  }
  return gpus;
}

/// Answers -help and -version itself.
int ParseAndRun(CLI::App& app, std::span<char*> words, const std::function<int()>& run) {
  try {
    app.set_version_flag("--version", app.get_name() + " " + kVersion,
                         "Print the version and exit");
    app.parse(ArgumentsForCli11(words));
  } catch (const CLI::CallForVersion& version) {
    std::cout << version.what() << '\n';
    return 0;
  } catch (const CLI::Success&) {
    std::cout << HelpText(app);
    return 0;
  }
  return run();
}

}  // namespace

CLI::Option* AddGpuFlag(CLI::App& app, NetOptions& options, const std::string& help,
                        GpuList* several) {
  const auto choose = [&options, several](const std::string& text) {
    const GpuList gpus = ParseGpus(text, several != nullptr);
    options.device = Device::Gpu(gpus.all ? 0 : gpus.ordinals.front());
    if (several != nullptr) *several = gpus;
  };
  return app.add_option_function<std::string>("--gpu", choose, help)
      ->type_name(several != nullptr ? "N[,N]|all" : "N");
}

std::string NonEmpty(const std::string& text) { return text.empty() ? "the value is empty" : ""; }

void AddShapeFlag(CLI::App& app, NetOptions& options) {
  const HelpSection section(app, kModelSection);
  const auto take = [&options](const std::vector<std::string>& values) {
    for (const std::string& value : values) TakeShape(value, options);
  };
  app.add_option_function<std::vector<std::string>>(
         "--shape", take, "Override the shape that the prototxt gives an input. Can be repeated")
      ->type_name("BLOB=N,C,H,W")
      ->allow_extra_args(false);
}

void AddModelFlags(CLI::App& app, NetOptions& options) {
  const HelpSection section(app, kModelSection);
  app.add_option("--level", options.level,
                 "The level that the prototxt's include and exclude rules test")
      ->type_name("N");
  app.add_option("--stage", options.stages,
                 "The stages that the prototxt's include and exclude rules test")
      ->type_name("A,B")
      ->delimiter(',')
      ->allow_extra_args(false);
  app.add_option("--until", options.until,
                 "Build only the layers that are needed to compute these blobs")
      ->type_name("BLOB[,BLOB]")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(NonEmpty);
  app.add_option(
         "--fork", options.fork,
         "The fork of Caffe that the model comes from, if that fork changed what a layer computes")
      ->type_name("NAME")
      ->check(NonEmpty);
  const auto check_phase = [](const std::string& phase) {
    if (phase != "TEST")
      throw CLI::ValidationError("--phase", "infer does not train, so the only phase is TEST");
  };
  app.add_option_function<std::string>("--phase", check_phase)->group("");  // For Caffe's scripts.
  const auto load = [](const std::vector<std::string>& files) {
    std::ranges::for_each(files, LoadPlugin);
  };
  app.add_option_function<std::vector<std::string>>(
         "--plugin", load, "Load a shared library that adds layer types. Can be repeated")
      ->type_name("FILE")
      ->allow_extra_args(false);
}

CLI::Option* AddCalibrationFlag(CLI::App& app, NetOptions& options) {
  return app
      .add_option_function<std::string>(
          "--calibration", [&options](const std::string& file) { options.calibration = file; },
          "The calibration file that int8 needs, as written by `infer calibrate` or -calibrate")
      ->type_name("FILE")
      ->check(NonEmpty);
}

void AddPrecisionFlags(CLI::App& app, NetOptions& options, const CLI::Option* gpu) {
  const HelpSection section(app, kDeviceSection);
  const auto set_precision = [&options, gpu](const std::string& name) {
    const std::optional<Precision> precision = internal::PrecisionNamed(name);
    if (!precision)
      throw CLI::ValidationError("--precision", "expected fp32, tf32, fp16 or int8, not " + name);
    const bool on_cpu = precision == Precision::kFp32 || precision == Precision::kInt8;
    const bool on_gpu = gpu != nullptr && gpu->count() > 0;
    if (!on_cpu && !on_gpu) throw CLI::RequiresError("--precision", "--gpu");
    if (precision == Precision::kInt8 && on_gpu)
      throw CLI::ValidationError("--precision", "int8 runs only on the CPU; on a GPU, try fp16");
    options.precision = *precision;
  };
  CLI::Option* precision =
      app.add_option_function<std::string>(
             "--precision", set_precision,
             "Compute in fp32 (the default), in int8 on the CPU, or in tf32 or fp16 on a GPU")
          ->type_name("P");
  AddCalibrationFlag(app, options)->needs(precision);
}

CLI::Option* AddMaxErrorFlag(CLI::App& app, double& max_error) {
  return app
      .add_option("--max-error", max_error,
                  "When calibrating, keep enough layers in fp32 for the outputs' relative error to "
                  "stay below this (default: 0.05)")
      ->type_name("E")
      ->check(CLI::Range(0.0, 1e30).description(""));
}

void AddThreadsFlag(CLI::App& app, NetOptions& options) {
  app.add_option("--threads", options.threads,
                 "The number of CPU threads (default: one for each core)")
      ->type_name("N")
      ->check(CLI::Range(0, 1024).description(""));
}

void AddNetFlags(CLI::App& app, NetOptions& options, GpuList* several) {
  const HelpSection section(app, kDeviceSection);
  CLI::Option* gpu = AddGpuFlag(
      app, options,
      several != nullptr ? "Run on these GPUs. If that is not possible, fail with the reason"
                         : "Run on this GPU. If that is not possible, fail with the reason",
      several);
  AddPrecisionFlags(app, options, gpu);
  app.add_flag("--tune", options.tune,
               "Time the GPU's algorithms for each layer, and cache the fastest for later runs")
      ->needs(gpu);
  AddModelFlags(app, options);
  AddThreadsFlag(app, options);
  app.add_flag(
      "--reference", options.reference,
      "Run the slow reference implementation of each layer, with no fusion, to check a result");
}

int Main(CLI::App& app, int argc, char** argv, const std::function<int()>& run) {
  FLAGS_logtostderr = true;
  google::InitGoogleLogging(argv[0]);
  // Lets a write fail, and be reported, where it would end the program without a word.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  const std::string name = app.get_name();
  try {
    const int status = ParseAndRun(app, std::span(argv, argv + argc).subspan(1), run);
    FlushResults();
    return status;
  } catch (const CLI::ParseError& error) {
    Say(name, WithSingleDashes(error.what()));
    std::cerr << "Try '" << name << " -help'.\n";
    return kWrongUsage;
  } catch (const UnsupportedLayersError& error) {
    std::istringstream lines(error.what());
    for (std::string line; std::getline(lines, line);) Say(name, line);
  } catch (const std::bad_alloc&) {
    Say(name, "out of memory");
  } catch (const std::exception& error) {
    Say(name, error.what());
  }
  return kFailure;
}

}  // namespace infer::cli
