#include "tools/classify/common/pictures.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cctype>
#include <cstddef>
#include <exception>
#include <future>
#include <iterator>
#include <string_view>
#include <system_error>
#include <utility>

#include "infer/error.hpp"

namespace classify {
namespace {

namespace fs = std::filesystem;

/// Includes formats that OpenCV may lack, so that such photos are reported, not passed over.
constexpr auto kPictureExtensions = std::to_array<std::string_view>(
    {".avif", ".bmp", ".gif", ".heic", ".heif", ".jfif", ".jp2", ".jpe", ".jpeg", ".jpg",
     ".jxl",  ".pam", ".pbm", ".pgm",  ".png",  ".pnm",  ".ppm", ".tif", ".tiff", ".webp"});

std::vector<Source> ListFolder(const std::string& folder) {
  std::vector<Source> sources;
  try {
    for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
      const fs::path& file = entry.path();
      if (file.filename().string().starts_with('.') || !HasPictureExtension(file)) continue;
      // A broken link stays in the list, to be reported.
      std::error_code broken;
      if (entry.is_regular_file(broken) || broken) sources.push_back({file.string()});
    }
  } catch (const fs::filesystem_error& error) {
    return {{folder, folder + ": cannot list the folder: " + error.code().message()}};
  }
  if (sources.empty()) {
    return {{folder, folder + ": no pictures in this folder (its subfolders are not searched)"}};
  }
  std::ranges::sort(sources, {}, &Source::name);
  return sources;
}

Picture Load(const Source& source, const infer::Classifier& classifier) {
  if (!source.error.empty()) return {source};
  infer::PictureFile whole;
  try {
    whole = infer::ReadPictureFile(source.name);
  } catch (const infer::Error& error) {
    return {{source.name, error.what()}};
  }
  try {
    return {source, classifier.Fit(whole.picture), whole.picture.size(), std::move(whole.warnings)};
  } catch (const std::exception& error) {
    return {{source.name, source.name + ": " + error.what()}};
  }
}

}  // namespace

bool HasPictureExtension(const fs::path& file) {
  std::string extension = file.extension().string();
  for (char& c : extension) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return std::ranges::find(kPictureExtensions, extension) != kPictureExtensions.end();
}

std::vector<Source> ListPictures(std::span<const std::string> arguments) {
  std::vector<Source> sources;
  for (const std::string& name : arguments) {
    std::error_code reported_on_reading;
    if (fs::is_directory(name, reported_on_reading)) {
      std::ranges::move(ListFolder(name), std::back_inserter(sources));
    } else {
      sources.push_back({name});
    }
  }
  return sources;
}

bool IsOneFile(std::span<const std::string> arguments, std::span<const Source> sources) {
  return sources.size() == 1 && sources[0].name == arguments[0];
}

std::vector<Picture> LoadPictures(std::span<const Source> sources,
                                  const infer::Classifier& classifier, int threads) {
  std::vector<Picture> pictures(sources.size());
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t i = next++; i < sources.size(); i = next++) {
      pictures[i] = Load(sources[i], classifier);
    }
  };
  std::vector<std::future<void>> others;
  for (int i = 1; i < threads && i < std::ssize(sources); ++i) {
    others.push_back(std::async(std::launch::async, work));
  }
  work();
  for (std::future<void>& other : others) other.get();
  return pictures;
}

}  // namespace classify
