#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "caffe/detail/batch_cursor.hpp"
#include "caffe/detail/blob_core.hpp"
#include "infer/export.hpp"

namespace infer {

class Params;

namespace adapter {

/// Implements the MemoryData layer, which the engine treats as an input. Before each Forward, it
/// copies the next batch into the layer's tops.
class INFER_API Feeder {
 public:
  /// Interleaved channels, as in a cv::Mat.
  struct Picture {
    const unsigned char* pixels;  // Null unless the picture has 8-bit channels.
    std::size_t row_bytes;
    int channels;
    int height;
    int width;
  };

  Feeder(std::string name, std::vector<std::shared_ptr<BlobCore>> tops, const Params& transform);

  /// Batch size, channels, height and width.
  const std::vector<int>& shape() const { return shape_; }
  void set_batch_size(int size);

  /// The caller keeps ownership of the arrays, which are read at each Forward.
  void Reset(const float* data, const float* labels, int count);

  /// Applies the layer's `transform_param`.
  void Add(const std::vector<Picture>& pictures, const std::vector<int>& labels);

  void Feed();

 private:
  void Require(bool condition, const std::string& cause) const;
  void Transform(const Picture& picture, float* out) const;

  BatchCursor cursor_;
  std::vector<std::shared_ptr<BlobCore>> tops_;
  std::vector<int> shape_;
  bool crops_;
  float scale_;
  std::vector<float> mean_values_;
  std::shared_ptr<Blob> mean_picture_;
  std::vector<float> added_data_;
  std::vector<float> added_labels_;
  const float* data_ = nullptr;
  const float* labels_ = nullptr;
  bool has_unused_pictures_ = false;
};

}  // namespace adapter
}  // namespace infer
