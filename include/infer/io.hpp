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

/// Reads one label a line and returns them as UTF-8. The file may be UTF-8, UTF-16 or
/// Windows-1252, with any line ends. Blank lines at its end are not labels.
INFER_API std::vector<std::string> ReadLabels(const std::filesystem::path& file);

/// Reads a file of protobuf text. Its strings keep their bytes, but UTF-16 and UTF-32 become UTF-8.
INFER_API Params ReadParams(const std::filesystem::path& file);

}  // namespace infer
