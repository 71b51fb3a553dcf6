#include "src/gpu/pixel_writer.hpp"

#include <algorithm>
#include <cstdint>

#include "src/core/storage.hpp"

namespace infer::gpu {

const float* PixelWriter::Table::Update(Card& card, std::span<const float> values) {
  if (!std::ranges::equal(values, values_)) {
    values_.clear();  // In case the upload fails.
    copy_ = card.Put(values);
    values_.assign(values.begin(), values.end());
  }
  return copy_.get();
}

void PixelWriter::Write(Session& session, const plan::PixelBatch& batch,
                        internal::Storage& planes) {
  Session::Work work(session);
  const int pixels = static_cast<int>(batch.pictures.size()) * batch.area;
  void* bytes = bytes_.Reserve(session.card(), std::size_t{1} * pixels * batch.channels);
  const float* mean = mean_.Update(session.card(), batch.mean);
  const float* scale = scale_.Update(session.card(), batch.scale);
  planes.Discard();
  auto* out = static_cast<float*>(planes.mutable_gpu_data(session.shared_from_this()));
  session.UploadForNextForward(batch.pictures, bytes);
  session.stream().Launch(PixelsKernel{pixels, Divisor(batch.area), batch.channels,
                                       batch.reverse_channels, batch.has_mean_for_each_pixel(),
                                       static_cast<const std::uint8_t*>(bytes), mean, scale, out});
  work.Finish();
}

}  // namespace infer::gpu
