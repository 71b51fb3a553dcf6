#pragma once

#include <optional>
#include <string>
#include <vector>

#include "infer/calibrator.hpp"
#include "src/vision/shared/overrides.hpp"
#include "tools/common/gpu.hpp"

namespace CLI {
class App;
class Option;
}  // namespace CLI

namespace pictures {

/// The part of the command line that the four programs share.
struct Arguments {
  std::string model;
  std::string weights;

  /// Pictures, videos and folders.
  std::vector<std::string> sources;

  infer::NetOptions net;
  infer::cli::GpuList gpus;

  /// A name or a file, or empty.
  std::string preset;
  infer::vision::Overrides given;

  /// The calibration file to write in place of any answers, or empty.
  std::string calibrate;
  double max_error = infer::Calibrator::kDefaultMaxError;

  bool recursive = false;
  bool no_sidecars = false;
  bool json = false;

  // What is worth saying on standard error before the run.
  bool uses_labels = true;
  bool uses_preprocessing = true;
};

/// Makes `app` parse into `arguments`. Whether IMAGE is required is left to the program.
void DeclareArguments(CLI::App& app, Arguments& arguments);

/// Adds the flags for the labels, the geometry and the batch, which all but `transform` take.
void DeclareFitting(CLI::App& app, Arguments& arguments);

/// Adds a flag that names where pictures are written.
CLI::Option* AddOutputFlag(CLI::App& app, const std::string& flag, std::string& path,
                           const std::string& help);

/// Adds a flag for a finite number from `low` to `high`.
void AddNumberFlag(CLI::App& app, const std::string& flag, std::optional<float>& number, float low,
                   float high, const std::string& help);

/// Ends the help with the files beside the model, and then these command lines.
void SetExamples(CLI::App& app, const std::vector<std::string>& examples);

}  // namespace pictures
