#include <cstddef>
#include <cstdint>

#include "src/cpu/backend.hpp"

namespace infer::cpu {

void Backend::WritePixels(const plan::PixelBatch& batch, internal::Storage& planes) {
  planes.Discard();
  auto* all = static_cast<float*>(planes.mutable_cpu_data());
  const std::ptrdiff_t area = batch.area, channels = batch.channels;
  pool_.ForEach(static_cast<int>(batch.pictures.size() * channels), [&](int plane, int /*thread*/) {
    const std::ptrdiff_t channel = plane % channels;
    const std::uint8_t* in = batch.pictures[plane / channels].data() +
                             (batch.reverse_channels ? channels - 1 - channel : channel);
    float* out = all + plane * area;
    const float scale = batch.scale[channel];
    if (batch.has_mean_for_each_pixel()) {
      const float* mean = &batch.mean[channel * area];
      for (std::ptrdiff_t i = 0; i < area; ++i) out[i] = (in[i * channels] - mean[i]) * scale;
    } else {
      const float mean = batch.mean[channel];
      for (std::ptrdiff_t i = 0; i < area; ++i) out[i] = (in[i * channels] - mean) * scale;
    }
  });
}

}  // namespace infer::cpu
