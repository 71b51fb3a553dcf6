#pragma once

#include <cstddef>
#include <memory>

#include "src/core/thread_pool.hpp"
#include "src/cpu/isa.hpp"
#include "src/plan/backend.hpp"

namespace infer::cpu {

struct Machine;

class Backend final : public plan::Backend {
 public:
  Backend(Hardware hardware, int threads) : hardware_(hardware), pool_(threads) {}

  Device device() const override { return Device::Cpu(); }
  int threads() const override { return pool_.threads(); }
  std::unique_ptr<plan::Program> Compile(plan::Graph graph) override;
  bool GainsFromInt8(const plan::Convolution& convolution, const plan::Extent& in,
                     const plan::Extent& out) const override;
  std::shared_ptr<void> Allocate(std::size_t bytes) override;
  void Trim() override { arena_ = scratch_ = {}; }
  void WritePixels(const plan::PixelBatch& batch, internal::Storage& planes) override;
  void RunForward(const std::function<void()>& forward, bool /*timed*/) override { forward(); }
  Device RunLayer(Layer& layer, Bottoms bottom, Tops top) override;
  void Copy(const Blob& from, Blob& to) override;

  const Hardware& hardware() const { return hardware_; }
  internal::ThreadPool& pool() { return pool_; }
  void set_threads(int threads) { pool_ = internal::ThreadPool(threads); }

 private:
  class Program;

  Machine machine() const;

  Hardware hardware_;
  internal::ThreadPool pool_;
  plan::Buffer arena_;
  plan::Buffer scratch_;
};

}  // namespace infer::cpu
