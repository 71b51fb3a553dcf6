#pragma once

#include <cmath>
#include <memory>
#include <utility>

#include "caffe/common.hpp"
#include "caffe/detail/blob_core.hpp"
#include "caffe/proto/caffe.pb.h"

namespace caffe {

/// An array with one copy in CPU memory and one on a GPU. Its diff is ordinary storage, which a Net
/// never reads or writes.
template <class Dtype>
class Blob {
 public:
  Blob() : Blob(std::make_shared<Core>(sizeof(Dtype))) {}
  explicit Blob(const vector<int>& shape) : Blob() { Reshape(shape); }
  Blob(int num, int channels, int height, int width) : Blob() {
    Reshape(num, channels, height, width);
  }

  /// Used by Net to wrap one of its blobs.
  explicit Blob(std::shared_ptr<infer::adapter::BlobCore> core) : data_(std::move(core)) {}

  Blob(const Blob&) = delete;
  Blob& operator=(const Blob&) = delete;

  void Reshape(const vector<int>& shape) { data_->Reshape(shape); }
  void Reshape(int num, int channels, int height, int width) {
    Reshape(vector<int>{num, channels, height, width});
  }
  void ReshapeLike(const Blob& other) { Reshape(other.shape()); }

  const vector<int>& shape() const { return data_->shape(); }
  int shape(int axis) const { return shape()[static_cast<size_t>(CanonicalAxisIndex(axis))]; }
  string shape_string() const { return data_->shape_string(); }
  int num_axes() const { return static_cast<int>(shape().size()); }
  int CanonicalAxisIndex(int axis) const { return data_->CanonicalAxisIndex(axis); }

  int count() const { return data_->count(); }
  int count(int start_axis, int end_axis) const { return data_->count(start_axis, end_axis); }
  int count(int start_axis) const { return count(start_axis, num_axes()); }

  // A missing axis reads as 1.
  int LegacyShape(int axis) const { return data_->LegacyShape(axis); }
  int num() const { return LegacyShape(0); }
  int channels() const { return LegacyShape(1); }
  int height() const { return LegacyShape(2); }
  int width() const { return LegacyShape(3); }

  int offset(int n, int c = 0, int h = 0, int w = 0) const { return data_->Offset(n, c, h, w); }
  int offset(const vector<int>& indices) const { return data_->Offset(indices); }

  Dtype data_at(int n, int c, int h, int w) const { return cpu_data()[offset(n, c, h, w)]; }
  Dtype data_at(const vector<int>& indices) const { return cpu_data()[offset(indices)]; }
  Dtype diff_at(int n, int c, int h, int w) const { return cpu_diff()[offset(n, c, h, w)]; }
  Dtype diff_at(const vector<int>& indices) const { return cpu_diff()[offset(indices)]; }

  const Dtype* cpu_data() const { return static_cast<const Dtype*>(data_->cpu_data()); }
  const Dtype* gpu_data() const { return static_cast<const Dtype*>(data_->gpu_data()); }
  Dtype* mutable_cpu_data() { return static_cast<Dtype*>(data_->mutable_cpu_data()); }
  Dtype* mutable_gpu_data() { return static_cast<Dtype*>(data_->mutable_gpu_data()); }

  void set_cpu_data(Dtype* data) { data_->set_cpu_data(data); }

  /// Throws for a blob that belongs to a Net. After this call, the values cannot be read on the
  /// CPU.
  void set_gpu_data(Dtype* data) { data_->set_gpu_data(data); }

  const Dtype* cpu_diff() const { return static_cast<const Dtype*>(diff().cpu_data()); }
  const Dtype* gpu_diff() const { return static_cast<const Dtype*>(diff().gpu_data()); }
  Dtype* mutable_cpu_diff() { return static_cast<Dtype*>(diff().mutable_cpu_data()); }
  Dtype* mutable_gpu_diff() { return static_cast<Dtype*>(diff().mutable_gpu_data()); }

  const int* gpu_shape() const {
    if (!lengths_) lengths_ = std::make_shared<Core>(sizeof(int));
    lengths_->Reshape({num_axes()});
    std::copy(shape().begin(), shape().end(), static_cast<int*>(lengths_->mutable_cpu_data()));
    return static_cast<const int*>(lengths_->gpu_data());
  }

  void CopyFrom(const Blob& source, bool copy_diff = false, bool reshape = false) {
    Fit(source.shape(), reshape);
    const Dtype* from = copy_diff ? source.cpu_diff() : source.cpu_data();
    Dtype* to = copy_diff ? mutable_cpu_diff() : mutable_cpu_data();
    if (from != to) std::copy_n(from, source.count(), to);
  }

  void FromProto(const BlobProto& proto, bool reshape = true) {
    Fit(proto.dimensions(), reshape);
    std::copy(proto.data().begin(), proto.data().end(), mutable_cpu_data());
  }

  /// Subtracts the diff from the data.
  void Update() {
    Dtype* data = mutable_cpu_data();
    std::transform(data, data + count(), cpu_diff(), data, std::minus<Dtype>());
  }

  Dtype asum_data() const { return SumOfPowers(cpu_data(), 1); }
  Dtype asum_diff() const { return SumOfPowers(cpu_diff(), 1); }
  Dtype sumsq_data() const { return SumOfPowers(cpu_data(), 2); }
  Dtype sumsq_diff() const { return SumOfPowers(cpu_diff(), 2); }
  void scale_data(Dtype factor) { Scale(mutable_cpu_data(), factor); }
  void scale_diff(Dtype factor) { Scale(mutable_cpu_diff(), factor); }

 private:
  using Core = infer::adapter::BlobCore;

  Core& diff() const {
    if (!diff_) diff_ = std::make_shared<Core>(sizeof(Dtype));
    diff_->Reshape(shape());
    return *diff_;
  }

  void Fit(const vector<int>& other, bool reshape) {
    if (!reshape && other != shape()) {
      throw infer::Error("cannot copy into a blob of shape " + shape_string() +
                         " from one of another shape, unless `reshape` is true");
    }
    Reshape(other);
  }

  Dtype SumOfPowers(const Dtype* values, int power) const {
    double sum = 0;
    std::for_each(values, values + count(),
                  [&](double value) { sum += power == 1 ? std::abs(value) : value * value; });
    return static_cast<Dtype>(sum);
  }

  void Scale(Dtype* values, Dtype factor) {
    std::for_each(values, values + count(), [=](Dtype& value) { value *= factor; });
  }

  std::shared_ptr<Core> data_;
  mutable std::shared_ptr<Core> diff_;
  mutable std::shared_ptr<Core> lengths_;
};

}  // namespace caffe
