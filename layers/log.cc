#include <cmath>

#include "layers/common/fields.hpp"
#include "layers/common/pointwise.hpp"

namespace infer::layers::log {
namespace {

/// y = the logarithm of x * scale + shift.
class Log final : public Pointwise<Log> {
 public:
  explicit Log(const Params& layer) {
    const Params params = layer.block("log_param");
    log_of_base_ = ReadLogOfBase(params);
    scale_ = params.get("scale", 1.0F);
    shift_ = params.get("shift", 0.0F);
  }

  float Apply(float x) const { return std::log(x * scale_ + shift_) / log_of_base_; }

  void Lower(Ops& ops, BottomTensors bottom, TopTensors top) const override {
    top[0] = ops.Linear(ops.Log(ops.Linear(bottom[0], scale_, shift_)), 1 / log_of_base_);
  }

 private:
  float log_of_base_;
  float scale_;
  float shift_;
};

}  // namespace

void Register(Registry& registry) { registry.Add<Log>("Log"); }

}  // namespace infer::layers::log
