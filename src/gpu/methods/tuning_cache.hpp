#pragma once

// The file in which tuning keeps its winners. docs/gpu.md describes the format.

#include <filesystem>
#include <map>
#include <string>

namespace infer::gpu {

/// A method, by the names that Family gives it.
struct MethodName {
  std::string family;
  std::string member{};

  /// "cuDNN fused (engine 34 2=1)".
  std::string Text() const { return member.empty() ? family : family + " (" + member + ")"; }

  bool operator==(const MethodName&) const = default;
};

struct Winner {
  MethodName method;
  int pixels = 0;

  bool operator==(const Winner&) const = default;
};

/// By the geometry and then the size of a Problem.
using Winners = std::map<std::string, std::map<std::string, Winner>>;

/// INFER_TUNING_CACHE, or else infer/tuning.prototxt in the user's cache folder. Empty if there is
/// none, or if the variable is empty or names /dev/null.
std::filesystem::path TuningCachePath();

/// What `file` holds for a `card`, whose text also names the libraries' versions. A file that does
/// not exist holds nothing. Throws an Error if it cannot be used.
Winners ReadTuningCache(const std::filesystem::path& file, const std::string& card);

/// Adds to what the file holds by now. A damaged file is moved aside, and one of a later version is
/// left alone. Processes take turns, and a reader sees the old file or the new. Throws an Error.
void AddToTuningCache(const std::filesystem::path& file, const std::string& card,
                      const Winners& winners);

}  // namespace infer::gpu
