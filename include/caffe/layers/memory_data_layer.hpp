#pragma once

#include <memory>
#include <utility>

#include "caffe/detail/feeder.hpp"
#include "caffe/layer.hpp"

#ifdef USE_OPENCV
#include <opencv2/core/core.hpp>
#endif

namespace caffe {

/// Each Forward takes the next batch of the data that the layer was given, and wraps around after
/// the last.
template <class Dtype>
class MemoryDataLayer : public Layer<Dtype> {
 public:
  /// Used by Net.
  MemoryDataLayer(const LayerParameter& parameter, std::shared_ptr<infer::adapter::Feeder> feeder)
      : Layer<Dtype>(parameter, {}), feeder_(std::move(feeder)) {}

  int batch_size() const { return feeder_->shape()[0]; }
  int channels() const { return feeder_->shape()[1]; }
  int height() const { return feeder_->shape()[2]; }
  int width() const { return feeder_->shape()[3]; }
  void set_batch_size(int size) { feeder_->set_batch_size(size); }

  /// `count` must be a multiple of the batch size. The arrays are used without preprocessing, and
  /// must stay valid for as long as Forward is called.
  void Reset(Dtype* data, Dtype* labels, int count) { feeder_->Reset(data, labels, count); }

#ifdef USE_OPENCV
  /// Takes 8-bit pictures, and applies the layer's crop, mean and scale. Their number must be a
  /// multiple of the batch size.
  void AddMatVector(const vector<cv::Mat>& mats, const vector<int>& labels) {
    vector<infer::adapter::Feeder::Picture> pictures;
    pictures.reserve(mats.size());
    for (const cv::Mat& mat : mats) {
      pictures.push_back({mat.depth() == CV_8U ? mat.data : nullptr, mat.step[0], mat.channels(),
                          mat.rows, mat.cols});
    }
    feeder_->Add(pictures, labels);
  }
#endif

 private:
  std::shared_ptr<infer::adapter::Feeder> feeder_;
};

}  // namespace caffe
