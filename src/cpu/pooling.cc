#include "src/cpu/channelwise_step.hpp"

namespace infer::cpu {
namespace {

class Pooling final : public ChannelwiseStep {
 public:
  explicit Pooling(const Task& task) : ChannelwiseStep(task, task.as<plan::Pooling>().window) {}

  std::string method() const override { return is_max() ? "max pool" : "average pool"; }

 private:
  bool is_max() const { return task().as<plan::Pooling>().kind == plan::Pooling::Kind::kMax; }

  void RunRow(const WindowRow& row, int y, int /*first_channel*/) const override {
    if (in().type == plan::Type::kUint8x4) return kernels().max_pool_bytes(row);
    if (is_max()) return kernels().max_pool(row);
    kernels().average_pool(row, plan::Cover(window().y, y, in().h).padded);
  }
};

}  // namespace

std::unique_ptr<Step> MakePooling(const Task& task) { return std::make_unique<Pooling>(task); }

}  // namespace infer::cpu
