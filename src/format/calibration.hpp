#pragma once

// The file that int8 needs. docs/int8.md describes it.

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "src/core/channel_ranges.hpp"

namespace infer::format {

/// A layer, or an input.
struct CalibratedLayer {
  std::string name;
  std::uint64_t definition = 0;  // A checksum of its fields, and of those of the layers before it.
  std::uint64_t weights = 0;     // A checksum, or 0 if it has none.
  bool fp32 = false;
  std::map<int, std::shared_ptr<const internal::ChannelRanges>> tops{};  // By index.
};

struct Calibration {
  std::string origin;
  std::vector<CalibratedLayer> layers{};
};

Calibration ParseCalibration(std::string_view text, const std::string& origin);
Calibration ReadCalibration(const std::filesystem::path& file);

/// `comment` is lines of text for the top of the file.
std::string FormatCalibration(const Calibration& calibration, std::string_view comment);

}  // namespace infer::format
