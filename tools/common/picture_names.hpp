#pragma once

#include <algorithm>
#include <array>
#include <cctype>
#include <filesystem>
#include <string>
#include <string_view>

namespace infer::cli {

/// Includes formats that OpenCV may lack, so that such photos are reported, not passed over.
inline constexpr auto kPictureExtensions = std::to_array<std::string_view>(
    {".avif", ".bmp", ".gif", ".heic", ".heif", ".jfif", ".jp2", ".jpe", ".jpeg", ".jpg",
     ".jxl",  ".pam", ".pbm", ".pgm",  ".png",  ".pnm",  ".ppm", ".tif", ".tiff", ".webp"});

inline constexpr auto kVideoExtensions = std::to_array<std::string_view>(
    {".3gp", ".avi", ".flv", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts",
     ".ogv", ".ts", ".webm", ".wmv", ".y4m"});

inline std::string LowerExtension(const std::filesystem::path& file) {
  std::string extension = file.extension().string();
  for (char& c : extension) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return extension;
}

inline bool HasPictureExtension(const std::filesystem::path& file) {
  return std::ranges::count(kPictureExtensions, LowerExtension(file)) > 0;
}

inline bool HasVideoExtension(const std::filesystem::path& file) {
  return std::ranges::count(kVideoExtensions, LowerExtension(file)) > 0;
}

}  // namespace infer::cli
