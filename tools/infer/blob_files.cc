#include "tools/infer/blob_files.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <system_error>

#include "infer/error.hpp"
#include "tools/common/picture_names.hpp"

namespace infer::tool {

namespace fs = std::filesystem;

BlobFile ParseBlobFile(const std::string& text) {
  const std::size_t equals = text.find('=');
  if (equals == std::string::npos || equals == 0 || equals + 1 == text.size()) return {"", text};
  return {text.substr(0, equals), text.substr(equals + 1)};
}

bool IsBlobFile(const std::string& text) {
  return !ParseBlobFile(text).blob.empty() || text.ends_with(".npy") ||
         cli::HasPictureExtension(text) || NamesAFolder(text);
}

bool NamesAFolder(const std::string& path) {
  std::error_code ignored;
  return path.ends_with('/') || fs::is_directory(path, ignored);
}

void RequireOnlyOne(std::string_view flag, const std::vector<std::string>& names) {
  if (names.size() == 1) return;
  throw Error(fmt::format("the network has the {0}s {1}, so write -{0} BLOB=FILE", flag, names));
}

std::vector<Result> ResultsOf(const Net& net) {
  std::vector<Result> results;
  std::map<std::string, std::size_t> last;
  for (std::size_t i = 0; i < net.layers().size(); ++i) {
    const Layer* layer = net.layers()[i];
    for (std::size_t top = 0; !layer->is_inserted() && top < layer->top_names().size(); ++top) {
      Result result{layer->top_names()[top], net.tops(i)[top], {}};
      if (last.contains(result.name)) result.writers.swap(results[last[result.name]].writers);
      result.writers.push_back(layer);
      last[result.name] = results.size();
      results.push_back(std::move(result));
    }
  }
  std::erase_if(results, [](const Result& result) { return result.writers.empty(); });
  return results;
}

std::string FileNameOf(const std::string& blob) {
  std::string name;
  for (const char c : blob)
    name += c == '/' ? "%2F" : c == '%' ? "%25" : c == '\0' ? "%00" : std::string(1, c);
  return name + ".npy";
}

std::optional<fs::path> FindBlobFile(const fs::path& folder, const std::string& blob) {
  std::string flat = blob;
  std::ranges::replace(flat, '/', '_');
  for (const std::string& name : {FileNameOf(blob), flat + ".npy", "./" + blob + ".npy"}) {
    if (std::error_code ignored; fs::exists(folder / name, ignored)) return folder / name;
  }
  return std::nullopt;
}

}  // namespace infer::tool
