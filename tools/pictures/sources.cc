#include "tools/pictures/sources.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <deque>
#include <filesystem>
#include <iterator>
#include <set>
#include <system_error>

namespace pictures {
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

void ListFolder(const std::string& top, bool recursive, SourceList& list) {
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

}  // namespace

SourceList ListSources(std::span<const std::string> arguments, bool recursive) {
  SourceList list;
  for (const std::string& name : arguments) {
    std::error_code reported_on_reading;
    if (fs::is_directory(name, reported_on_reading)) {
      ListFolder(name, recursive, list);
    } else {
      list.sources.push_back({.name = name, .is_video = HasVideoExtension(name)});
    }
  }
  return list;
}

bool IsOneFile(std::span<const std::string> arguments, std::span<const Source> sources) {
  return sources.size() == 1 && sources[0].name == arguments[0];
}

}  // namespace pictures
