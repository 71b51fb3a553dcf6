#pragma once

#include <algorithm>
#include <cstring>
#include <iterator>
#include <map>
#include <memory>
#include <opencv2/core/utils/logger.hpp>
#include <opencv2/dnn.hpp>
#include <string>
#include <utility>
#include <vector>

#include "infer/dnn/detail/convert.hpp"
#include "infer/dnn/detail/net_core.hpp"
#include "infer/dnn/detail/registered_types.hpp"

namespace infer {
namespace dnn_detail {

/// What getLayer gives: a name, a type and a copy of the weights. It cannot run.
class LayerView final : public cv::dnn::Layer {
 public:
  LayerView(std::shared_ptr<NetCore> core, int id)
      : core_(std::move(core)), id_(id), known_(core_->Weights(id)) {
    name = core_->layer_names()[static_cast<std::size_t>(id)];
    type = core_->layer_types()[static_cast<std::size_t>(id)];
    blobs = CopyToMats(known_);
  }

  int outputNameToIndex(const cv::String& output) override {
    return core_->OutputIndex(id_, output);
  }

  /// Hands `blobs` to the network, if the program has changed them.
  void Commit() {
    if (blobs.size() == known_.size() &&
        std::equal(blobs.begin(), blobs.end(), known_.begin(), SameValues)) {
      return;
    }
    std::vector<Array> arrays;
    for (const cv::Mat& blob : blobs) {
      const cv::Mat floats = DenseFloats(blob);
      const ArrayView view = ViewOf(floats);
      arrays.push_back({view.shape, {view.values, view.values + floats.total()}});
    }
    core_->SetWeights(id_, arrays);
    known_ = std::move(arrays);
  }

  /// Whether the program has a Mat through which it can still change the weights.
  bool SharesBlobs() const {
    return std::any_of(blobs.begin(), blobs.end(), [](const cv::Mat& blob) {
      return blob.u != nullptr && blob.u->refcount > 1;
    });
  }

 private:
  static bool SameValues(const cv::Mat& blob, const Array& known) {
    if (blob.total() != known.values.size()) return false;
    return blob.empty() || std::memcmp(DenseFloats(blob).data, known.values.data(),
                                       known.values.size() * sizeof(float)) == 0;
  }

  std::shared_ptr<NetCore> core_;
  int id_;
  std::vector<Array> known_;  // What the network has.
};

/// A NetCore that speaks in OpenCV's types. It still throws infer::Error.
class CaffeNet {
 public:
  CaffeNet(const Source& prototxt, const Source& caffemodel)
      : core_(std::make_shared<NetCore>(prototxt, caffemodel, RegisteredTypes::Get())) {}

  NetCore& core() { return *core_; }

  cv::Ptr<cv::dnn::Layer> Lend(int id) {
    auto found = lent_.find(id);
    if (found == lent_.end())
      found = lent_.emplace(id, std::make_shared<LayerView>(core_, id)).first;
    return std::static_pointer_cast<cv::dnn::Layer>(found->second);
  }

  /// As NetCore::Forward, but the results are copies.
  std::vector<std::vector<cv::Mat>> Forward(const std::vector<std::string>& layers,
                                            bool all_results) {
    for (auto entry = lent_.begin(); entry != lent_.end();) {
      entry->second->Commit();
      const bool held = entry->second.use_count() > 1 || entry->second->SharesBlobs();
      entry = held ? std::next(entry) : lent_.erase(entry);
    }
    std::vector<std::vector<cv::Mat>> results;
    for (const auto& views : core_->Forward(layers, all_results, cv::getNumThreads(), nullptr)) {
      results.emplace_back();
      for (const ArrayView& view : views)
        results.back().push_back(CopyToMat(view.shape, view.values));
    }
    for (std::size_t i = 0; i < results.size(); ++i)
      latest_[layers.empty() ? std::string() : layers[i]] = results[i];
    LogWarnings();
    return results;
  }

  void LogWarnings() {
    for (const std::string& warning : core_->TakeWarnings()) {
      CV_LOG_WARNING(nullptr, warning);
    }
  }

 private:
  std::shared_ptr<NetCore> core_;
  std::map<int, std::shared_ptr<LayerView>> lent_;  // The layers whose blobs may have changed.

  /// Each layer's latest results. OpenCV's Net owns them, so a program may keep a pointer to their
  /// values after its own Mat is gone.
  std::map<std::string, std::vector<cv::Mat>> latest_;
};

}  // namespace dnn_detail
}  // namespace infer
