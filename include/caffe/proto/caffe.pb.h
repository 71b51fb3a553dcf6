#pragma once

// Replacements for the messages that programs read from a file and pass to a Blob or a Net. They
// are not protobuf messages, and cannot be edited.

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "caffe/detail/left_out.hpp"
#include "infer/export.hpp"

#define INFER_NOT_EDITABLE \
  INFER_LEFT_OUT("editable protobuf messages; edit the prototxt, or the weights through the Net")

namespace caffe {
enum Phase { TRAIN = 0, TEST = 1 };
}  // namespace caffe

namespace infer {

class Net;

namespace adapter {

class INFER_API BlobProto {
 public:
  void ReadBinaryFile(const std::string& file);

  const std::vector<int>& dimensions() const { return shape_; }
  int num() const { return Axis(0); }
  int channels() const { return Axis(1); }
  int height() const { return Axis(2); }
  int width() const { return Axis(3); }

  const std::vector<float>& data() const { return values_; }
  float data(int index) const { return values_.at(static_cast<std::size_t>(index)); }
  int data_size() const { return static_cast<int>(values_.size()); }

  INFER_NOT_EDITABLE void add_data(float value);

 private:
  int Axis(std::size_t axis) const { return axis < shape_.size() ? shape_[axis] : 1; }

  std::vector<int> shape_;
  std::vector<float> values_;
};

class LayerParameter {
 public:
  LayerParameter(std::string name, std::string type)
      : name_(std::move(name)), type_(std::move(type)) {}

  const std::string& name() const { return name_; }
  const std::string& type() const { return type_; }

 private:
  std::string name_;
  std::string type_;
};

class NetState {
 public:
  caffe::Phase phase() const { return phase_; }
  void set_phase(caffe::Phase phase) { phase_ = phase; }

  void set_level(int level) {
    level_ = level;
    has_level_ = true;
  }

  void add_stage(const std::string& stage) { stages_.push_back(stage); }

 private:
  friend class NetCore;

  caffe::Phase phase_ = caffe::TEST;
  int level_ = 0;
  bool has_level_ = false;
  std::vector<std::string> stages_;
};

/// Holds a prototxt, a caffemodel, or the snapshot of both that `Net::ToProto` takes. A file's
/// contents are not validated until they are given to a Net.
class INFER_API NetParameter {
 public:
  void ReadTextFile(const std::string& file);
  void ReadBinaryFile(const std::string& file);
  void WriteBinaryFile(const std::string& file) const;

  bool ParseFromString(const std::string& caffemodel);
  bool ParseFromArray(const void* caffemodel, int size);

  const NetState& state() const { return state_; }
  NetState* mutable_state() { return &state_; }

  INFER_NOT_EDITABLE int layer_size() const;
  INFER_NOT_EDITABLE const LayerParameter& layer(int index) const;
  INFER_NOT_EDITABLE LayerParameter* mutable_layer(int index);
  INFER_NOT_EDITABLE LayerParameter* add_layer();

 private:
  friend class NetCore;

  std::string file_;
  std::string prototxt_;
  std::string caffemodel_;
  std::shared_ptr<const Net> snapshot_;
  NetState state_;
};

}  // namespace adapter
}  // namespace infer

namespace caffe {

using infer::adapter::BlobProto;
using infer::adapter::LayerParameter;
using infer::adapter::NetParameter;
using infer::adapter::NetState;

class INFER_LEFT_OUT("Datum, which is a record of a database") Datum;

}  // namespace caffe

#undef INFER_NOT_EDITABLE
