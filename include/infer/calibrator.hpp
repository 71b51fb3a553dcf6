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
  /// The root mean square of the difference between int8 and fp32, over that of fp32. It is given
  /// for each output or, in a detector, for each blob from which the boxes are decoded.
  std::map<std::string, double> errors{};

  /// The layers that may run in int8, and those that the limit on the error keeps in fp32.
  std::vector<std::string> int8_layers{};
  std::vector<std::string> fp32_layers{};

  /// A few lines for people.
  std::string Describe() const;
};

/// Makes the file that `Precision::kInt8` needs, from inputs like those that the network will get.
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

  /// Runs what the inputs of `net` hold now, at their present shapes, and records the ranges of the
  /// blobs. If a value is not finite, it throws and records nothing.
  void Add(const Net& net);

  /// Measures the error of int8 on up to 64 of those runs. While that exceeds `max_error`, it keeps
  /// the layers that contribute most in fp32. The file appears whole or not at all.
  CalibrationReport Save(const std::filesystem::path& file, double max_error = kDefaultMaxError);

 private:
  struct State;

  std::unique_ptr<State> state_;
};

}  // namespace infer
