#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "infer/calibrator.hpp"
#include "infer/net.hpp"
#include "infer/onnx.hpp"
#include "tools/common/gpu.hpp"

namespace infer::tool {

/// The flags of all subcommands. Each uses those that main.cc declares for it.
struct Flags {
  std::filesystem::path model;
  std::filesystem::path weights;
  NetOptions net;
  cli::GpuList gpus;
  std::vector<std::string> inputs;   // [BLOB=]FILE
  std::vector<std::string> outputs;  // [BLOB=]FILE, or a folder.
  std::string output_file;
  double max_error = Calibrator::kDefaultMaxError;
  OnnxOptions onnx;
  std::vector<std::string> sides;
  std::optional<double> tolerance;
  int iterations = 50;
  bool json = false;
  bool dot = false;
};

void Run(Flags flags);
void Time(Flags flags);
void Inspect(const Flags& flags);
void Export(const Flags& flags);
void Calibrate(Flags flags);

/// Returns whether the two sides agree.
bool Compare(Flags flags);

void DeviceQuery(const Flags& flags);

}  // namespace infer::tool
