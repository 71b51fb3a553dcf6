#pragma once

#include <utility>

#include "caffe/blob.hpp"
#include "caffe/common.hpp"
#include "caffe/proto/caffe.pb.h"

#define REGISTER_LAYER_CLASS(type)                                                                 \
  static_assert(false, "infer leaves this out: layers written against caffe::Layer; derive " #type \
                       ""                                                                          \
                       "Layer from infer::Layer instead")

namespace caffe {

/// One of a Net's layers. It gives access to the layer's name, type and weights.
template <class Dtype>
class Layer {
 public:
  /// Used by Net.
  Layer(LayerParameter parameter, vector<shared_ptr<Blob<Dtype>>> blobs)
      : parameter_(std::move(parameter)), blobs_(std::move(blobs)) {}

  Layer(const Layer&) = delete;
  Layer& operator=(const Layer&) = delete;
  virtual ~Layer() = default;

  const char* type() const { return parameter_.type().c_str(); }
  const LayerParameter& layer_param() const { return parameter_; }

  /// The weights. The next Forward uses whatever is written to these blobs, but replacing the
  /// pointers in the vector has no effect on it.
  vector<shared_ptr<Blob<Dtype>>>& blobs() { return blobs_; }

 private:
  LayerParameter parameter_;
  vector<shared_ptr<Blob<Dtype>>> blobs_;
};

}  // namespace caffe
