#pragma once

// Blobs in .npy files: one for a flag, or all in a folder.

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "infer/net.hpp"

namespace infer::tool {

struct BlobFile {
  std::string blob;  // Empty for the network's only input or output.
  std::string file;
};

/// Cuts "BLOB=FILE" at its first "=". Anything else is just a file.
BlobFile ParseBlobFile(const std::string& text);

/// Whether it is "BLOB=FILE", the name of a .npy file or a picture, or a folder.
bool IsBlobFile(const std::string& text);

/// Whether it is one, or ends in a slash.
bool NamesAFolder(const std::string& path);

/// Throws unless there is one of these names. `flag` is "input" or "output".
void RequireOnlyOne(std::string_view flag, const std::vector<std::string>& names);

/// What Caffe holds under a name after a Forward, even if layers run in place on an input.
struct Result {
  std::string name;
  Blob* blob;
  std::vector<const Layer*> writers;
};

/// For each blob of the prototxt, in the order in which they get their last values.
std::vector<Result> ResultsOf(const Net& net);

/// The name of a blob's file in a folder. A slash becomes %2F, and a percent sign %25.
std::string FileNameOf(const std::string& blob);

/// The file of that name, or as scripts name it: with the slashes as underscores or as subfolders.
std::optional<std::filesystem::path> FindBlobFile(const std::filesystem::path& folder,
                                                  const std::string& blob);

}  // namespace infer::tool
