#pragma once

// The two halves of ReadSettings. Python calls them apart, as Ray's workers get only the text.

#include <filesystem>
#include <string>

#include "infer/params.hpp"
#include "infer/settings.hpp"

namespace infer::vision {

/// Each is empty if there is no such file.
struct Sidecars {
  std::filesystem::path settings{};
  std::filesystem::path mean{};
  std::filesystem::path labels{};
};

Sidecars FindSidecars(const std::filesystem::path& model);

/// Whether `preset` is a built-in one. If not, it has to be a file, or this throws.
bool IsBuiltInPreset(const std::string& preset);

/// Adds the mean and the labels of `sidecars` to a settings file's. The mean's file is taken out of
/// `sidecars` if it does not count.
Settings ParseSettings(const Params& file, Sidecars& sidecars);

}  // namespace infer::vision
