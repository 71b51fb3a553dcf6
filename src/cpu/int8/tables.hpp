#pragma once

#include <vector>

#include "src/cpu/int8/kernels.hpp"
#include "src/plan/int8.hpp"

namespace infer::cpu {

/// Holds the numbers of a Requantization.
class RequantizationTables {
 public:
  /// What a channel's result is, before the activation and in real numbers: sum * scale + bias +
  /// residual * residual_scale.
  struct Channel {
    double scale = 0;
    double bias = 0;
    double residual_scale = 1;
  };

  RequantizationTables() = default;

  /// `residual` and `output` are null for floats.
  RequantizationTables(const std::vector<Channel>& channels, const plan::Activation& activation,
                       const plan::Encoding* residual, const plan::Encoding* output);

  Requantization view() const {
    return {scale_.data(),
            bias_.data(),
            residual_scale_.data(),
            slopes_.empty() ? nullptr : slopes_.data(),
            zero_.data(),
            residual_in_bytes_,
            in_bytes_};
  }

 private:
  std::vector<float> scale_;
  std::vector<float> bias_;
  std::vector<float> residual_scale_;
  std::vector<float> slopes_;
  std::vector<float> zero_;
  bool residual_in_bytes_ = false;
  bool in_bytes_ = false;
};

}  // namespace infer::cpu
