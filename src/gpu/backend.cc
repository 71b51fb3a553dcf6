#include "src/gpu/backend.hpp"

#include <algorithm>
#include <utility>

#include "src/core/layer_state.hpp"
#include "src/gpu/program.hpp"
#include "src/plan/passes.hpp"

namespace infer::gpu {

Backend::Backend(int ordinal, const NetOptions& options, std::shared_ptr<Choices> choices)
    : choices_(std::move(choices)),
      session_(std::make_shared<Session>(ordinal)),
      precision_(options.precision),
      workspace_limit_(options.gpu_workspace_limit),
      tune_(options.tune),
      chooser_(*session_, options, *choices_),
      layer_queue_(*session_, *choices_) {}

std::unique_ptr<plan::Program> Backend::Compile(plan::Graph graph) {
  if (precision_ == Precision::kFp16) plan::UseHalfPrecision(graph);
  return std::make_unique<Program>(std::move(graph), *this);
}

std::shared_ptr<void> Backend::Allocate(std::size_t bytes) {
  return session_->card().AllocateRaw(bytes);
}

void Backend::WritePixels(const plan::PixelBatch& batch, internal::Storage& planes) {
  pixel_writer_.Write(*session_, batch, planes);
}

void Backend::RunForward(const std::function<void()>& forward, bool timed) {
  session_->ResetTraffic();
  Session::Work work(*session_, timed);
  forward();
  work.Finish();
}

Device Backend::RunLayer(Layer& layer, Bottoms bottom, Tops top) {
  internal::LayerState& state = internal::StateOf(layer);
  state.queue = &layer_queue_;
  layer_queue_.BeginLayer();
  layer.Forward_gpu(bottom, top, session_->stream().native());
  return state.lacks_gpu_forward ? Device::Cpu() : device();
}

void Backend::Copy(const Blob& from, Blob& to) {
  internal::StorageOf(to).Discard();
  if (internal::StorageOf(from).head() == SyncedMemory::Head::kAtGpu) {
    session_->stream().Copy(Direction::kOnDevice, from.gpu_data(), to.mutable_gpu_data(),
                            sizeof(float) * from.count());
  } else {
    std::ranges::copy(from.cpu_span(), to.mutable_cpu_data());
  }
}

void Backend::Report(RunReport& report) const {
  report.device = device();
  report.device_description = session_->card().description();
  report.uploads = session_->uploads().copies;
  report.uploaded_bytes = session_->uploads().bytes;
  report.downloads = session_->downloads().copies;
  report.downloaded_bytes = session_->downloads().bytes;
  report.warnings = choices_->warnings();
}

void Backend::Report(StepTimes& times) const {
  times.upload_seconds = session_->uploads().seconds;
  times.download_seconds = session_->downloads().seconds;
}

}  // namespace infer::gpu
