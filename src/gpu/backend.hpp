#pragma once

#include <cstddef>
#include <memory>

#include "infer/net.hpp"
#include "src/gpu/layer_queue.hpp"
#include "src/gpu/methods/chooser.hpp"
#include "src/gpu/pixel_writer.hpp"
#include "src/gpu/session.hpp"
#include "src/plan/backend.hpp"

namespace infer::gpu {

class Backend final : public plan::Backend {
 public:
  /// Throws an Error that says what is wrong, and how to fix it, if the GPU cannot be used.
  Backend(int ordinal, const NetOptions& options, std::shared_ptr<Choices> choices);

  Device device() const override { return Device::Gpu(session_->ordinal()); }
  int threads() const override { return 1; }
  std::unique_ptr<plan::Program> Compile(plan::Graph graph) override;
  std::shared_ptr<void> Allocate(std::size_t bytes) override;
  void Trim() override { arena_ = scratch_ = {}; }
  void WritePixels(const plan::PixelBatch& batch, internal::Storage& planes) override;
  void RunForward(const std::function<void()>& forward, bool timed) override;
  Device RunLayer(Layer& layer, Bottoms bottom, Tops top) override;
  void Copy(const Blob& from, Blob& to) override;
  void Report(RunReport& report) const override;
  void Report(StepTimes& times) const override;

  const std::shared_ptr<Session>& session() const { return session_; }

 private:
  friend class Program;

  std::shared_ptr<Choices> choices_;
  std::shared_ptr<Session> session_;
  Precision precision_;
  std::size_t workspace_limit_;
  bool tune_;
  Chooser chooser_;
  LayerQueue layer_queue_;
  PixelWriter pixel_writer_;
  plan::Buffer arena_;
  plan::Buffer scratch_;
};

}  // namespace infer::gpu
