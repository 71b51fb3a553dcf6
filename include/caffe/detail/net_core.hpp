#pragma once

#include <memory>
#include <string>
#include <vector>

#include "caffe/detail/blob_core.hpp"
#include "caffe/detail/feeder.hpp"
#include "caffe/proto/caffe.pb.h"
#include "infer/export.hpp"

namespace infer {

struct NetOptions;

namespace adapter {

/// The part of caffe::Net that is compiled into the library. The rest is a template in the header,
/// since each program chooses its own kind of shared_ptr.
class INFER_API NetCore {
 public:
  struct LayerParts {
    LayerParameter parameter;
    std::vector<int> bottoms;  // All the ints in these two structs are indices of blobs.
    std::vector<int> tops;
    std::vector<std::shared_ptr<BlobCore>> weights;
    std::shared_ptr<Feeder> feeder;  // For a MemoryData layer.
    bool reads_source;               // The layer would read a database or a list of files.
  };

  struct Parts {
    std::vector<std::shared_ptr<BlobCore>> blobs;
    std::vector<LayerParts> layers;
    std::vector<int> inputs;
    std::vector<int> outputs;
  };

  NetCore(const std::string& file, const NetState& state);
  explicit NetCore(const NetParameter& message);
  NetCore(const NetCore&) = delete;
  NetCore& operator=(const NetCore&) = delete;
  ~NetCore();

  const std::string& name() const;
  const std::vector<std::string>& blob_names() const;
  const Parts& parts() const { return parts_; }

  void Load(const std::string& file);
  void Load(const NetParameter& message);
  void ShareWeightsOf(const NetCore& source);
  void ToProto(NetParameter* message) const;

  void Reshape();

  /// Returns the loss.
  float ForwardFromTo(int start, int end);

  [[noreturn]] static void RefuseBackward();

 private:
  class Sharers;

  explicit NetCore(Net net);
  static NetOptions OptionsFor(const NetState& state);
  static Net Open(const NetParameter& message);

  void AddLayers();
  void AfterLoad();
  void CopyWeightsIn() const;
  void WarnOfMissingWeights();

  std::shared_ptr<Net> net_;
  std::shared_ptr<Sharers> sharers_;
  Parts parts_;
  bool warned_ = false;
};

}  // namespace adapter
}  // namespace infer
