#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "infer/calibrator.hpp"
#include "infer/classifier.hpp"
#include "tools/common/gpu.hpp"

namespace CLI {
class App;
}  // namespace CLI

namespace classify {

/// The part of the command line that classify and detect share.
struct Arguments {
  std::string model;
  std::string weights;

  /// Files and folders.
  std::vector<std::string> pictures;

  infer::NetOptions net;
  infer::cli::GpuList gpus;

  /// What the flags set. A field that is empty was not given.
  infer::ClassifierOptions given;
  std::optional<infer::ChannelOrder> channel_order;

  /// Of labels and lists. Empty if it was not given.
  std::string encoding;

  /// The calibration file to write in place of any answers, or empty.
  std::string calibrate;
  double max_error = infer::Calibrator::kDefaultMaxError;

  bool recursive = false;
  bool no_sidecars = false;
  bool json = false;
};

/// Makes `app` parse into `arguments`. Whether IMAGE is required is left to the program.
void DeclareArguments(CLI::App& app, Arguments& arguments);

/// The flags, laid over the files beside the model. Fills `sidecars` with those that still count.
infer::ClassifierOptions ChooseOptions(const Arguments& arguments,
                                       std::vector<std::filesystem::path>& sidecars);

}  // namespace classify
