#include "tools/classify/feature_file.hpp"

#include <fmt/format.h>

#include <span>

#include "infer/error.hpp"
#include "src/core/joined.hpp"
#include "src/format/npy_header.hpp"

namespace classify {

FeatureFile::FeatureFile(const std::filesystem::path& file)
    : array_name_(file), index_name_(IndexOf(file)), array_(array_name_), index_(index_name_) {}

void FeatureFile::Add(const std::string& picture, const infer::Features& row) {
  if (rows_ == 0) {
    row_shape_ = row.shape;
    array_.Write(Header());
  }
  if (row.shape != row_shape_) {
    throw infer::Error(fmt::format(
        "{}: the blob has the shape [{}], but had [{}] for the pictures before; one array cannot "
        "hold both",
        picture, infer::internal::Joined(row.shape), infer::internal::Joined(row_shape_)));
  }
  const std::span values(row.values);
  array_.Write({reinterpret_cast<const char*>(values.data()), values.size_bytes()});
  index_.Write(picture + '\n');
  ++rows_;
}

std::string FeatureFile::Publish() {
  array_.Rewind();
  array_.Write(Header());
  array_.Sync();
  index_.Publish();
  array_.Publish();
  return fmt::format("wrote {} rows of shape [{}] to {}, and their names to {}", rows_,
                     infer::internal::Joined(row_shape_), array_name_.string(),
                     index_name_.string());
}

std::string FeatureFile::Header() const {
  // The number of rows is padded, so that the last header fits exactly where the first was.
  return infer::format::NpyHeader(
      fmt::format("{:20}, {}", rows_, infer::internal::Joined(row_shape_)));
}

}  // namespace classify
