#include "python/binding/blobs.hpp"

#include <nanobind/stl/vector.h>

#include <utility>

#include "caffe/detail/batch_cursor.hpp"
#include "infer/error.hpp"
#include "python/binding/parts.hpp"
#include "src/core/storage.hpp"

namespace infer::python {
namespace {

/// A blob that was never given a shape has no axes either, but no value to show.
Shape ShapeOf(const Blob& blob) {
  return blob.num_axes() == 0 && blob.count() == 0 ? Shape{0} : blob.shape();
}

}  // namespace

Blob& Living(const BlobHandle& handle) {
  if (handle.views.expired()) throw Error("the Net that this blob was part of no longer exists");
  return *handle.blob;
}

Array Views::Take(Blob& blob) {
  float* data = blob.mutable_cpu_data();
  internal::Storage& memory = internal::StorageOf(blob);
  Pin& pin = pins_[&memory];
  pin.blob = &blob;
  pin.recent = has_run_;
  using Both = std::pair<std::shared_ptr<void>, std::shared_ptr<char>>;
  return ToArray(ShapeOf(blob), {std::make_shared<Both>(memory.ShareHost(), pin.views), data});
}

void Views::BeforeForward() {
  has_run_ = true;
  for (auto entry = pins_.begin(); entry != pins_.end();) {
    Pin& pin = entry->second;
    if (std::exchange(pin.recent, false) || pin.views.use_count() > 1) {
      ++entry;
    } else {
      internal::Unpin(*pin.blob);
      entry = pins_.erase(entry);
    }
  }
}

void BindBlobs(nb::module_& module) {
  using Self = const BlobHandle&;
  nb::class_<BlobHandle>(module, "Blob")
      .def("shape", [](Self self) { return ShapeOf(Living(self)); })
      .def("reshape", [](Self self, const Shape& shape) { Living(self).Reshape(shape); })
      .def("view", [](Self self) {
        Blob& blob = Living(self);
        return self.views.lock()->Take(blob);
      });
  nb::class_<adapter::BatchCursor>(module, "BatchCursor")
      .def(nb::init<std::string>())
      .def("reset", &adapter::BatchCursor::Reset)
      .def("take", &adapter::BatchCursor::Take);
}

}  // namespace infer::python
