#include "src/cpu/step.hpp"

#include <stdexcept>
#include <variant>

namespace infer::cpu {
namespace {

using Maker = std::unique_ptr<Step> (*)(const Task& task);

/// A primitive that is missing here does not compile.
struct MakerOf {
  Maker operator()(const plan::Input& /*unused*/) const { return MakeInput; }
  Maker operator()(const plan::Output& /*unused*/) const { return MakeOutput; }
  Maker operator()(const plan::Convolution& /*unused*/) const { return MakeConvolution; }
  Maker operator()(const plan::Expression& /*unused*/) const { return MakeExpression; }
  Maker operator()(const plan::Pooling& /*unused*/) const { return MakePooling; }
  Maker operator()(const plan::Call& /*unused*/) const { return MakeCall; }
  Maker operator()(const plan::Cell& /*unused*/) const { return MakeCell; }
  Maker operator()(const plan::Resample& /*unused*/) const { return MakeResample; }
  Maker operator()(const plan::Literal& /*unused*/) const { return MakeLiteral; }
  Maker operator()(const plan::Shuffle& /*unused*/) const { return MakeShuffle; }
  Maker operator()(const plan::Transpose& /*unused*/) const { return MakeTranspose; }
  Maker operator()(const plan::Quantize& /*unused*/) const { return MakeQuantize; }
  Maker operator()(const plan::Dequantize& /*unused*/) const { return MakeDequantize; }
  Maker operator()(const plan::Int8Convolution& /*unused*/) const { return MakeInt8Convolution; }

  template <plan::OneOf<plan::Affine, plan::Eltwise> Primitive>
  Maker operator()(const Primitive& /*unused*/) const {
    return MakeElementwise;
  }

  template <plan::OneOf<plan::Lrn, plan::Softmax, plan::Normalize> Primitive>
  Maker operator()(const Primitive& /*unused*/) const {
    return MakeNormalization;
  }

  template <plan::OneOf<plan::Locate, plan::Scatter, plan::Unpool> Primitive>
  Maker operator()(const Primitive& /*unused*/) const {
    return MakeMaskStep;
  }

  template <plan::OneOf<plan::Concat, plan::Save, plan::Restore, plan::Slice, plan::View> Primitive>
  Maker operator()(const Primitive& /*unused*/) const {
    return MakeCopy;
  }

  Maker operator()(const plan::Convert& /*unused*/) const {
    throw std::logic_error("the CPU has no fp16");
  }
};

}  // namespace

std::unique_ptr<Step> MakeStep(const Task& task) {
  return std::visit(MakerOf(), task.op.primitive)(task);
}

}  // namespace infer::cpu
