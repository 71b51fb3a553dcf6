#pragma once

#include <type_traits>

#include "caffe/blob.hpp"
#include "caffe/common.hpp"
#include "caffe/detail/net_core.hpp"
#include "caffe/layer.hpp"
#include "caffe/layers/memory_data_layer.hpp"
#include "caffe/proto/caffe.pb.h"

namespace caffe {

/// Caffe's interface to an infer::Net, whose guarantees are in <infer/net.hpp>. As in Caffe,
/// missing weights are initialised by the layer's fillers; the first Forward logs a warning about
/// that.
template <class Dtype>
class Net {
  static_assert(std::is_same<Dtype, float>::value,
                "infer leaves this out: Net<double>; Net<float> reads weights of either type");

 public:
  using Blobs = vector<Blob<Dtype>*>;

  Net(const string& file, Phase phase) : core_(file, State(phase)) { Wrap(); }
  Net(const string& file, Phase phase, int level, const vector<string>* stages = nullptr)
      : core_(file, State(phase, level, stages)) {
    Wrap();
  }
  explicit Net(const NetParameter& message) : core_(message) { Wrap(); }

  INFER_LEFT_OUT("a Net without a phase is from before Caffe 1.0; write Net<float>(file, TEST)")
  explicit Net(const string& file);

  Net(const Net&) = delete;
  Net& operator=(const Net&) = delete;
  virtual ~Net() = default;

  void CopyTrainedLayersFrom(const string& file) { core_.Load(file); }
  void CopyTrainedLayersFrom(const NetParameter& message) { core_.Load(message); }
  void CopyTrainedLayersFromBinaryProto(const string& file) { core_.Load(file); }
  void CopyTrainedLayersFromHDF5(const string& file) { core_.Load(file); }

  /// The two Nets share one copy of the weights, and weights that are later loaded into either Net
  /// are seen by both. But a write through a pointer changes only one Net, and logs a warning.
  void ShareTrainedLayersWith(const Net* source) { core_.ShareWeightsOf(source->core_); }

  void ToProto(NetParameter* message, bool /*write_diff*/ = false) const { core_.ToProto(message); }

  void Reshape() { core_.Reshape(); }

  const Blobs& Forward(Dtype* loss = nullptr) {
    const Dtype sum = ForwardFrom(0);
    if (loss != nullptr) *loss = sum;
    return outputs_;
  }

  const Blobs& Forward(const Blobs& bottom, Dtype* loss = nullptr) {
    if (bottom.size() > inputs_.size()) throw infer::Error("Forward got more blobs than inputs");
    for (size_t i = 0; i < bottom.size(); ++i) inputs_[i]->CopyFrom(*bottom[i]);
    return Forward(loss);
  }

  const Blobs& ForwardPrefilled(Dtype* loss = nullptr) { return Forward(loss); }

  // These return the loss. The range of layers includes both `start` and `end`.
  Dtype ForwardFromTo(int start, int end) { return core_.ForwardFromTo(start, end); }
  Dtype ForwardFrom(int start) {
    return ForwardFromTo(start, static_cast<int>(layers_.size()) - 1);
  }
  Dtype ForwardTo(int end) { return ForwardFromTo(0, end); }

  // These throw only when called, so that a program which can also train still compiles.
  void Backward() { Core::RefuseBackward(); }
  void BackwardFromTo(int /*start*/, int /*end*/) { Backward(); }
  void BackwardFrom(int /*start*/) { Backward(); }
  void BackwardTo(int /*end*/) { Backward(); }
  Dtype ForwardBackward() { Core::RefuseBackward(); }

  const string& name() const { return core_.name(); }
  Phase phase() const { return TEST; }

  /// Does nothing. GLOG_v=2 logs each step.
  void set_debug_info(bool /*on*/) {}

  int num_inputs() const { return static_cast<int>(inputs_.size()); }
  int num_outputs() const { return static_cast<int>(outputs_.size()); }
  const Blobs& input_blobs() const { return inputs_; }
  const Blobs& output_blobs() const { return outputs_; }
  const vector<int>& input_blob_indices() const { return core_.parts().inputs; }
  const vector<int>& output_blob_indices() const { return core_.parts().outputs; }

  const vector<shared_ptr<Blob<Dtype>>>& blobs() const { return blobs_; }
  const vector<string>& blob_names() const { return core_.blob_names(); }
  bool has_blob(const string& name) const { return Find(blob_names(), name) >= 0; }

  /// Logs a warning and returns null if the name is unknown.
  shared_ptr<Blob<Dtype>> blob_by_name(const string& name) const {
    return Named(blobs_, blob_names(), name, "blob");
  }

  const vector<shared_ptr<Layer<Dtype>>>& layers() const { return layers_; }
  const vector<string>& layer_names() const { return layer_names_; }
  bool has_layer(const string& name) const { return layer_index_by_name(name) >= 0; }

  /// Returns -1 if there is no such layer.
  int layer_index_by_name(const string& name) const { return Find(layer_names_, name); }

  /// Logs a warning and returns null if the name is unknown.
  shared_ptr<Layer<Dtype>> layer_by_name(const string& name) const {
    return Named(layers_, layer_names_, name, "layer");
  }

  // The bottoms and the tops of each layer.
  const vector<Blobs>& bottom_vecs() const { return bottoms_; }
  const vector<Blobs>& top_vecs() const { return tops_; }
  const vector<int>& bottom_ids(int layer) const { return core_.parts().layers.at(layer).bottoms; }
  const vector<int>& top_ids(int layer) const { return core_.parts().layers.at(layer).tops; }

  /// The weights of all layers.
  const vector<shared_ptr<Blob<Dtype>>>& params() const { return params_; }

 private:
  using Core = infer::adapter::NetCore;

  static NetState State(Phase phase) {
    NetState state;
    state.set_phase(phase);
    return state;
  }

  static NetState State(Phase phase, int level, const vector<string>* stages) {
    NetState state = State(phase);
    state.set_level(level);
    if (stages == nullptr) return state;
    for (const string& stage : *stages) state.add_stage(stage);
    return state;
  }

  static int Find(const vector<string>& names, const string& name) {
    const auto found = std::find(names.begin(), names.end(), name);
    return found != names.end() ? static_cast<int>(found - names.begin()) : -1;
  }

  template <class Pointer>
  static Pointer Named(const vector<Pointer>& all, const vector<string>& names, const string& name,
                       const char* kind) {
    const int index = Find(names, name);
    if (index >= 0) return all[index];
    LOG(WARNING) << "The net has no " << kind << " \"" << name << '"';
    return Pointer();
  }

  static vector<shared_ptr<Blob<Dtype>>> Wrapped(
      const vector<std::shared_ptr<infer::adapter::BlobCore>>& cores) {
    vector<shared_ptr<Blob<Dtype>>> blobs;
    blobs.reserve(cores.size());
    for (const auto& core : cores) blobs.push_back(boost::make_shared<Blob<Dtype>>(core));
    return blobs;
  }

  Blobs Picked(const vector<int>& indices) const {
    Blobs picked;
    for (const int index : indices) picked.push_back(blobs_[index].get());
    return picked;
  }

  void Wrap() {
    blobs_ = Wrapped(core_.parts().blobs);
    inputs_ = Picked(input_blob_indices());
    outputs_ = Picked(output_blob_indices());
    for (const Core::LayerParts& layer : core_.parts().layers) {
      const vector<shared_ptr<Blob<Dtype>>> weights = Wrapped(layer.weights);
      params_.insert(params_.end(), weights.begin(), weights.end());
      if (layer.feeder) {
        layers_.push_back(
            boost::make_shared<MemoryDataLayer<Dtype>>(layer.parameter, layer.feeder));
      } else {
        layers_.push_back(boost::make_shared<Layer<Dtype>>(layer.parameter, weights));
      }
      layer_names_.push_back(layer.parameter.name());
      bottoms_.push_back(Picked(layer.bottoms));
      tops_.push_back(Picked(layer.tops));
    }
  }

  Core core_;
  vector<shared_ptr<Blob<Dtype>>> blobs_;
  vector<shared_ptr<Blob<Dtype>>> params_;
  vector<shared_ptr<Layer<Dtype>>> layers_;
  vector<string> layer_names_;
  vector<Blobs> bottoms_;
  vector<Blobs> tops_;
  Blobs inputs_;
  Blobs outputs_;
};

}  // namespace caffe
