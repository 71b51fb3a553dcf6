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

  void Lower(plan::Builder& plan, Operands bottom, Results top) const override {
    top[0] = plan.Map(plan.Map(bottom[0], {.kind = plan::Activation::Kind::kLog}, scale_, shift_),
                      {}, 1 / log_of_base_);
  }

 private:
  float log_of_base_;
  float scale_;
  float shift_;
};

}  // namespace

void Register(Registry& registry) { registry.Add<Log>("Log"); }

}  // namespace infer::layers::log
