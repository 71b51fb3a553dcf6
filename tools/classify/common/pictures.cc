#include "tools/classify/common/pictures.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <deque>
#include <exception>
#include <future>
#include <iterator>
#include <set>
#include <string_view>
#include <system_error>
#include <utility>

#include "infer/error.hpp"

namespace classify {
namespace {

namespace fs = std::filesystem;

/// What is directly in a folder and not hidden.
struct Contents {
  std::vector<fs::path> pictures{};
  std::vector<fs::path> folders{};  // Sorted.
};

Contents ContentsOf(const fs::path& folder) {
  Contents contents;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const fs::path& file = entry.path();
    if (file.filename().string().starts_with('.')) continue;
    // A broken link stays in the list, to be reported.
    std::error_code broken;
    if (entry.is_directory(broken)) {
      contents.folders.push_back(file);
    } else if (HasPictureExtension(file) && (entry.is_regular_file(broken) || broken)) {
      contents.pictures.push_back(file);
    }
  }
  std::ranges::sort(contents.folders);
  return contents;
}

void ListFolder(const std::string& top, bool recursive, PictureList& list) {
  std::vector<Source> sources;
  std::string skipped;
  std::set<fs::path> visited;  // Links can lead to a folder twice, or in a circle.
  for (std::deque<fs::path> waiting = {top}; !waiting.empty(); waiting.pop_front()) {
    const fs::path& folder = waiting.front();
    try {
      if (!visited.insert(fs::canonical(folder)).second) continue;
      const Contents contents = ContentsOf(folder);
      const fs::path subfolder = folder == top ? fs::path() : folder.lexically_relative(top);
      for (const fs::path& file : contents.pictures)
        sources.push_back({.name = file, .subfolder = subfolder});
      if (recursive) {
        std::ranges::copy(contents.folders, std::back_inserter(waiting));
      } else if (const std::size_t count = contents.folders.size(); count > 0) {
        skipped =
            fmt::format("its {} searched only with -recursive",
                        count == 1 ? "subfolder is" : fmt::format("{} subfolders are", count));
      }
    } catch (const fs::filesystem_error& error) {
      sources.push_back(
          {folder, folder.string() + ": cannot list the folder: " + error.code().message()});
    }
  }
  if (sources.empty()) {
    sources.push_back(
        {top, top + ": no pictures in this folder" + (skipped.empty() ? "" : "; " + skipped)});
  } else if (!skipped.empty()) {
    list.warnings.push_back(top + ": " + skipped);
  }
  std::ranges::sort(sources, {}, &Source::name);
  std::ranges::move(sources, std::back_inserter(list.sources));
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

PictureList ListPictures(std::span<const std::string> arguments, bool recursive) {
  PictureList list;
  for (const std::string& name : arguments) {
    std::error_code reported_on_reading;
    if (fs::is_directory(name, reported_on_reading)) {
      ListFolder(name, recursive, list);
    } else {
      list.sources.push_back({name});
    }
  }
  return list;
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
