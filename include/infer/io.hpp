#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "infer/blob.hpp"
#include "infer/export.hpp"
#include "infer/params.hpp"

namespace infer {

// The files that go with a model. Each function throws an Error that names the file. A reader
// reshapes `blob` to what the file holds, and leaves it untouched if it throws.

/// Reads a NumPy array of floats, integers or booleans, in either byte and axis order.
INFER_API void ReadNpy(const std::filesystem::path& file, Blob& blob);

/// Writes a float32 NumPy array. The file appears whole or not at all.
INFER_API void WriteNpy(const std::filesystem::path& file, const Blob& blob);

/// Reads a BlobProto, such as `mean.binaryproto`.
INFER_API void ReadBinaryProto(const std::filesystem::path& file, Blob& blob);

struct LabelFile {
  /// In the order of the classes, as UTF-8.
  std::vector<std::string> labels{};

  /// What was assumed in reading them, fit to show to a user. Each names the file.
  std::vector<std::string> warnings{};
};

/// Reads one label a line, or a list or a dictionary in JSON or Python. Lines that are numbered
/// come in the order of their numbers, and blank lines at the end are not labels.
///
/// `encoding` is a name that iconv knows, such as "gbk". Without it the file may be UTF-8 or
/// UTF-16, and anything else is read as Windows-1252, with a warning.
INFER_API LabelFile ReadLabelFile(const std::filesystem::path& file,
                                  const std::string& encoding = {});

/// The labels of ReadLabelFile, without the warnings.
INFER_API std::vector<std::string> ReadLabels(const std::filesystem::path& file);

/// Reads a file of protobuf text. Its strings keep their bytes, but UTF-16 and UTF-32 become UTF-8.
INFER_API Params ReadParams(const std::filesystem::path& file);

}  // namespace infer
