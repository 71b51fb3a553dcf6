#pragma once

#include <memory>
#include <span>
#include <vector>

#include "src/gpu/session.hpp"
#include "src/plan/backend.hpp"

namespace infer::gpu {

/// Uploads 8-bit pictures, a quarter of the size of their floats, and converts them on the GPU.
class PixelWriter {
 public:
  void Write(Session& session, const plan::PixelBatch& batch, internal::Storage& planes);

 private:
  /// Floats that are uploaded only when they change.
  class Table {
   public:
    const float* Update(Card& card, std::span<const float> values);

   private:
    std::vector<float> values_;
    std::shared_ptr<const float> copy_;
  };

  Table mean_;
  Table scale_;
  DeviceBuffer bytes_;
};

}  // namespace infer::gpu
