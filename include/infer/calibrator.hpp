#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "infer/export.hpp"
#include "infer/net.hpp"

namespace infer {

struct INFER_API CalibrationReport {
  /// The relative error of int8, by blob name: RMS(int8 - fp32) / RMS(fp32). It is given for each
  /// output or, in a detector, for each blob from which the boxes are decoded.
  std::map<std::string, double> errors{};

  /// The layers that may run in int8, and those that are kept in fp32 to meet the error limit.
  std::vector<std::string> int8_layers{};
  std::vector<std::string> fp32_layers{};

  /// A human-readable summary of a few lines.
  std::string Describe() const;
};

/// Writes the calibration file that `Precision::kInt8` needs. Give it sample inputs that resemble
/// those which the network will get in use.
///
///     infer::Calibrator calibrator(net);
///     for (const auto& sample : samples) {
///       std::ranges::copy(sample, net.input_blobs()[0]->mutable_cpu_data());
///       calibrator.Add(net);
///     }
///     calibrator.Save("net.calibration");
class INFER_API Calibrator {
 public:
  static constexpr double kDefaultMaxError = 0.05;

  /// Works on a clone of `net`, on the CPU.
  explicit Calibrator(const Net& net);
  Calibrator(Calibrator&& other) noexcept;
  Calibrator& operator=(Calibrator&& other) noexcept;
  ~Calibrator();

  /// Adds a sample: runs the network on the current values and shapes of the inputs of `net`, and
  /// records the range of each blob. If a value is not finite, it throws and records nothing.
  void Add(const Net& net);

  /// Writes the file atomically. First it measures the error of int8 on up to 64 of the samples,
  /// and keeps the layers that contribute most to it in fp32 until it is at most `max_error`.
  CalibrationReport Save(const std::filesystem::path& file, double max_error = kDefaultMaxError);

 private:
  struct State;

  std::unique_ptr<State> state_;
};

}  // namespace infer
