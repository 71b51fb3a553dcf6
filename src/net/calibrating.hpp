#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "infer/calibrator.hpp"
#include "src/net/run/quantization.hpp"

namespace infer::internal {

/// A clone on the CPU and in fp32.
Net CloneForCalibration(const Net& net);

/// The work of a Calibrator, on such a clone, which has to outlive it.
class Calibrating {
 public:
  explicit Calibrating(Net& clone);

  void Add(std::span<Blob* const> inputs);
  CalibrationReport Save(const std::filesystem::path& file, double max_error);

 private:
  struct Array {
    Shape shape;
    std::vector<float> values;
  };

  /// A run that is kept for measuring the error.
  struct Sample {
    std::vector<Array> inputs;
    std::vector<std::vector<float>> answers;  // For each of `measured_`.
  };

  struct Statistics {
    std::vector<float> low;
    std::vector<float> high;
    std::vector<double> sum;
    std::int64_t count = 0;  // For each channel.

    static Statistics Of(const Blob& blob);
    void Add(const Statistics& more);
  };

  using Errors = std::map<std::string, double>;

  void FindWhatToWatch();
  void Run(const Sample& sample);
  void Keep(Sample sample);

  /// With the entries `in_fp32` kept in floats.
  format::Calibration CalibrationWith(std::span<const std::size_t> in_fp32) const;
  void Use(std::span<const std::size_t> in_fp32);
  Errors Measure(std::span<const std::size_t> in_fp32, std::size_t most_samples);

  /// The entries that run in int8 with the calibration in use.
  std::vector<std::size_t> EntriesInInt8();

  /// The fewest that bring the error down to `max_error`, taking the most harmful first.
  std::vector<std::size_t> ChooseFp32(const std::vector<std::size_t>& candidates, double max_error);

  Net& net_;
  std::vector<CalibrationEntry> entries_;
  std::vector<bool> in_tail_;  // By layer.
  std::vector<const NamedBlob*> measured_;
  std::map<const BlobMemory*, Statistics> statistics_;
  std::vector<Sample> samples_;
  std::size_t runs_ = 0;
  std::size_t keep_every_ = 1;
};

}  // namespace infer::internal
