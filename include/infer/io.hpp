#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "infer/blob.hpp"
#include "infer/export.hpp"
#include "infer/params.hpp"

namespace infer {

// Reading and writing the files that accompany a model. On failure, each function throws an Error
// that names the file. A reader reshapes `blob` to the file's shape, and leaves it unchanged if it
// throws.

/// Reads a NumPy array of floats, integers or booleans, in either byte order, and in C or Fortran
/// order.
INFER_API void ReadNpy(const std::filesystem::path& file, Blob& blob);

/// Writes a float32 NumPy array, atomically.
INFER_API void WriteNpy(const std::filesystem::path& file, const Blob& blob);

/// Reads a BlobProto, such as `mean.binaryproto`.
INFER_API void ReadBinaryProto(const std::filesystem::path& file, Blob& blob);

struct LabelFile {
  /// In the order of the classes, as UTF-8.
  std::vector<std::string> labels{};

  /// Messages for the user about what was assumed when the labels were read. Each names the file.
  std::vector<std::string> warnings{};
};

/// Reads class labels from a file that has one label on each line, or a list or a dictionary in
/// JSON or Python syntax. Numbered lines are sorted by their numbers. Blank lines at the end are
/// ignored.
///
/// `encoding` is a name that iconv knows, such as "gbk". If it is empty, UTF-8 and UTF-16 are
/// detected, and anything else is read as Windows-1252, with a warning.
INFER_API LabelFile ReadLabelFile(const std::filesystem::path& file,
                                  const std::string& encoding = {});

/// Like ReadLabelFile, but discards the warnings.
INFER_API std::vector<std::string> ReadLabels(const std::filesystem::path& file);

/// Reads a file in protobuf text format. Strings keep their bytes, except that a file in UTF-16 or
/// UTF-32 is converted to UTF-8.
INFER_API Params ReadParams(const std::filesystem::path& file);

}  // namespace infer
