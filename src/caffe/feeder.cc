#include "caffe/detail/feeder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "infer/blob.hpp"
#include "infer/error.hpp"
#include "infer/io.hpp"

namespace infer::adapter {

Feeder::Feeder(std::string name, std::vector<std::shared_ptr<BlobCore>> tops,
               const Params& transform)
    : cursor_(std::move(name)),
      tops_(std::move(tops)),
      shape_(tops_[0]->shape()),
      crops_(transform.get("crop_size", 0) > 0),
      scale_(transform.get("scale", 1.0F)),
      mean_values_(transform.list<float>("mean_value")) {
  Require(tops_.size() <= 2, "it has one top for the data and one for the labels, and no more");
  if (const auto file = transform.find<std::string>("mean_file")) {
    if (!mean_values_.empty())
      transform.Fail("mean_file", R"("mean_file" and "mean_value" cannot be combined)");
    ReadBinaryProto(*file, *(mean_picture_ = std::make_shared<Blob>()));
  }
  if (mean_values_.size() <= 1)
    mean_values_.resize(shape_[1], mean_values_.empty() ? 0 : float{mean_values_[0]});
  if (std::ssize(mean_values_) != shape_[1])
    transform.Fail("mean_value", R"(there must be one "mean_value", or one for each channel)");
}

void Feeder::set_batch_size(int size) {
  Require(size > 0, "the batch size must be positive");
  Require(!has_unused_pictures_, "the batch size cannot change while added pictures are unused");
  shape_[0] = size;
}

void Feeder::Reset(const float* data, const float* labels, int count) {
  Require(data != nullptr && labels != nullptr, "the data or the labels are null");
  cursor_.Reset(count, shape_[0]);
  data_ = data;
  labels_ = labels;
}

void Feeder::Add(const std::vector<Picture>& pictures, const std::vector<int>& labels) {
  Require(!has_unused_pictures_, "the pictures that were added before have not all been used");
  Require(!pictures.empty() && labels.size() >= pictures.size(),
          fmt::format("it got {} pictures and {} labels", pictures.size(), labels.size()));
  const std::size_t size = std::size_t{1} * shape_[1] * shape_[2] * shape_[3];
  std::vector<float> data(pictures.size() * size);
  std::vector<float> numbers(labels.begin(), labels.end());
  for (std::size_t i = 0; i < pictures.size(); ++i) Transform(pictures[i], &data[i * size]);
  Reset(data.data(), numbers.data(), static_cast<int>(pictures.size()));
  added_data_ = std::move(data);
  added_labels_ = std::move(numbers);
  has_unused_pictures_ = true;
}

void Feeder::Feed() {
  Require(data_ != nullptr, "it has no data; call Reset or AddMatVector first");
  const std::ptrdiff_t first = cursor_.Take(shape_[0]);
  const auto fill = [&](BlobCore& top, const Shape& shape, const float* all) {
    top.Reshape(shape);
    std::copy_n(all + first * top.count(1, 4), top.count(),
                static_cast<float*>(top.mutable_cpu_data()));
  };
  fill(*tops_[0], shape_, data_);
  if (tops_.size() > 1) fill(*tops_[1], {shape_[0], 1, 1, 1}, labels_);
  if (cursor_.at_start()) has_unused_pictures_ = false;
}

void Feeder::Require(bool condition, const std::string& cause) const {
  cursor_.Require(condition, cause);
}

void Feeder::Transform(const Picture& picture, float* out) const {
  const int spare_rows = picture.height - shape_[2];
  const int spare_columns = picture.width - shape_[3];
  const Shape size = {picture.channels, picture.height, picture.width};
  Require(picture.pixels != nullptr, "a picture is empty, or is not of 8 bits");
  Require(
      picture.channels == shape_[1] && spare_rows >= 0 && spare_columns >= 0 &&
          (crops_ || spare_rows + spare_columns == 0),
      fmt::format("a picture has {} channels of {}x{}, but the layer needs {} of {}{}x{}", size[0],
                  size[1], size[2], shape_[1], crops_ ? "at least " : "", shape_[2], shape_[3]));
  const Blob* mean = mean_picture_.get();
  Require(mean == nullptr || Shape{mean->channels(), mean->height(), mean->width()} == size,
          "a picture does not have the size of the mean file");

  const float* means = mean != nullptr ? mean->cpu_data() : nullptr;
  for (std::ptrdiff_t c = 0; c < shape_[1]; ++c) {
    for (std::ptrdiff_t y = spare_rows / 2; y < spare_rows / 2 + shape_[2]; ++y) {
      const unsigned char* row = picture.pixels + y * picture.row_bytes;
      for (std::ptrdiff_t x = spare_columns / 2; x < spare_columns / 2 + shape_[3]; ++x) {
        const float middle = means != nullptr ? means[(c * picture.height + y) * picture.width + x]
                                              : mean_values_[c];
        *out++ = (static_cast<float>(row[x * picture.channels + c]) - middle) * scale_;
      }
    }
  }
}

}  // namespace infer::adapter
