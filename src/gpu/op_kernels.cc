#include "src/gpu/op_kernels.hpp"

#include <cstddef>
#include <stdexcept>
#include <utility>
#include <variant>

namespace infer::gpu {
namespace {

Map MapOf(const plan::Extent& extent) { return {extent.h, extent.w, extent.c}; }

class Translator {
 public:
  using Kernels = std::vector<Kernel>;

  Translator(const plan::PlacedOp& placed, const Tables& tables, const Frame* frame)
      : placed_(placed), out_(placed.output), tables_(tables), frame_(frame) {}

  Kernels operator()(const plan::Input& input) const {
    void* planes = frame_ != nullptr ? const_cast<void*>(frame_->inputs[input.slot]) : Nowhere(0);
    return {TransposeKernel{out_.size(), out_.c, out_.area(), {planes, out_.area()}, y()}};
  }

  Kernels operator()(const plan::Output& output) const {
    void* planes = frame_ != nullptr ? frame_->outputs[output.slot] : Nowhere(0);
    return {TransposeKernel{in().size(), in().area(), in().c, x(), {planes, in().area()}}};
  }

  Kernels operator()(const plan::Transpose& /*transpose*/) const {
    return {TransposeKernel{in().size(), in().area(), in().c, x(), y()}};
  }

  Kernels operator()(const plan::Convolution& convolution) const {
    Epilogue finish = epilogue();
    if (placed_.inputs.size() > 1) finish.residual = x(1);
    return {ConvolveKernel{out_.size(),
                           out_.c,
                           convolution.window,
                           convolution.groups,
                           convolution.transposed,
                           MapOf(in()),
                           MapOf(out_),
                           x(),
                           {},
                           y(),
                           finish}};
  }

  Kernels operator()(const plan::Shuffle& shuffle) const {
    return {ShuffleKernel{out_.size(), out_.c, shuffle.groups, x(), y()}};
  }

  Kernels operator()(const plan::Affine& /*affine*/) const {
    return {ApplyKernel{out_.size(), out_.c, x(), y(), epilogue()}};
  }

  Kernels operator()(const plan::Eltwise& eltwise) const {
    return {EltwiseKernel{out_.size(), out_.c, eltwise, out_.pixels() / in(1).pixels(), x(0), x(1),
                          y(), epilogue()}};
  }

  Kernels operator()(const plan::Convert& /*convert*/) const {
    return {ApplyKernel{out_.size(), out_.c, x(), y()}};
  }

  template <plan::OneOf<plan::Expression, plan::Call, plan::Quantize, plan::Dequantize,
                        plan::Int8Convolution>
                Primitive>
  Kernels operator()(const Primitive& /*primitive*/) const {
    throw std::logic_error("a primitive of the CPU's is in a plan for a GPU");
  }

  Kernels operator()(const plan::Pooling& pooling) const { return {Pool(pooling)}; }

  Kernels operator()(const plan::Locate& locate) const {
    return {LocateKernel{out_.size(), Pool({.window = locate.window})}};
  }

  Kernels operator()(const plan::Unpool& /*unpool*/) const {
    return {UnpoolKernel{out_.size(), tables_.covering_rows.get(), tables_.covering_columns.get(),
                         MapOf(in()), MapOf(out_), x(0), x(1), y()}};
  }

  Kernels operator()(const plan::Scatter& /*scatter*/) const {
    return {ZeroKernel{out_.size(), out_.c, y()},
            ScatterKernel{out_.n * out_.c, out_.c, in().area(), out_.area(), x(0), x(1), y(),
                          static_cast<float*>(tables_.strays.get())}};
  }

  Kernels operator()(const plan::Cell& /*cell*/) const {
    const bool has_memory = placed_.inputs.size() == 4;
    const int units = has_memory ? in(3).c : out_.c;
    return {CellKernel{out_.n * units, units, x(0), x(1), x(2), has_memory ? x(3) : Tensor{}, y()}};
  }

  Kernels operator()(const plan::Lrn& lrn) const {
    return {LrnKernel{out_.size(), out_.c, lrn, x(), y()}};
  }

  Kernels operator()(const plan::Softmax& /*softmax*/) const {
    return {NormalizeKernel{out_.size(), out_.c, /*softmax=*/true, 0, x(), y()}};
  }

  Kernels operator()(const plan::Normalize& normalize) const {
    return {NormalizeKernel{out_.size(), out_.c, /*softmax=*/false, normalize.eps, x(), y()}};
  }

  Kernels operator()(const plan::Resample& /*resample*/) const {
    return {ResampleKernel{out_.size(), tables_.rows.get(), tables_.columns.get(), MapOf(in()),
                           MapOf(out_), x(), y()}};
  }

  Kernels operator()(const plan::Literal& /*literal*/) const {
    return {
        ApplyKernel{out_.size(), out_.c, {const_cast<float*>(tables_.literal.get()), out_.c}, y()}};
  }

  template <plan::OneOf<plan::Concat, plan::Save, plan::Restore, plan::View, plan::Slice> Primitive>
  Kernels operator()(const Primitive& /*primitive*/) const {
    Kernels copies;
    for (const auto& [from, to] : placed_.Moves())
      copies.emplace_back(ApplyKernel{from.size(), from.c, TensorOf(from), TensorOf(to)});
    return copies;
  }

 private:
  /// An address that is aligned as `offset` bytes into an allocation are.
  static void* Nowhere(std::size_t offset) {
    alignas(16) static std::byte anchor[16];
    return &anchor[offset % 16];
  }

  Tensor TensorOf(const plan::Operand& value) const {
    void* data = frame_ == nullptr
                     ? Nowhere(value.placement.offset)
                     : value.placement.Address(frame_->arena, frame_->saved, frame_->inputs);
    return {data, value.placement.stride, value.type == plan::Type::kFloat16};
  }

  const plan::Operand& in(std::size_t index = 0) const { return placed_.inputs[index]; }
  Tensor x(std::size_t index = 0) const { return TensorOf(in(index)); }
  Tensor y() const { return TensorOf(out_); }

  Epilogue epilogue() const {
    const plan::Activation& activation = placed_.op.activation;
    return {.scale = tables_.scale.get(),
            .bias = tables_.bias.get(),
            .activation = activation.kind,
            .low = activation.low,
            .high = activation.high,
            .parameter = activation.parameter,
            .slopes = tables_.slopes.get()};
  }

  PoolKernel Pool(const plan::Pooling& pooling) const {
    return {out_.size(), out_.c, pooling, MapOf(in()), MapOf(out_), x(), y()};
  }

  const plan::PlacedOp& placed_;
  const plan::Operand& out_;
  const Tables& tables_;
  const Frame* frame_;
};

}  // namespace

Tables::Tables(Card& card, const plan::PlacedOp& placed)
    : slopes(card.Put<float>(placed.op.activation.slopes)) {
  const plan::Primitive& primitive = placed.op.primitive;
  if (const auto* convolution = std::get_if<plan::Convolution>(&primitive)) {
    // Every epilogue that the libraries fuse has a bias.
    std::vector<float> values = convolution->bias;
    if (placed.inputs.size() > 1 || placed.op.activates()) values.resize(placed.output.c);
    bias = card.Put<float>(values);
  } else if (const auto* affine = std::get_if<plan::Affine>(&primitive)) {
    scale = card.Put<float>(affine->scale);
    bias = card.Put<float>(affine->bias);
  } else if (const auto* resample = std::get_if<plan::Resample>(&primitive)) {
    rows = card.Put<plan::Blend>(resample->rows);
    columns = card.Put<plan::Blend>(resample->columns);
  } else if (const auto* unpool = std::get_if<plan::Unpool>(&primitive)) {
    covering_rows = card.Put<plan::Interval>(unpool->rows);
    covering_columns = card.Put<plan::Interval>(unpool->columns);
  } else if (const auto* known = std::get_if<plan::Literal>(&primitive)) {
    literal = card.Put<float>(known->values);
  } else if (placed.op.is<plan::Scatter>()) {
    strays = card.AllocateRaw(sizeof(float) * placed.output.n * placed.output.c);
  }
}

std::vector<Kernel> KernelsOf(const plan::PlacedOp& placed, const Tables& tables,
                              const Frame* frame) {
  return std::visit(Translator(placed, tables, frame), placed.op.primitive);
}

}  // namespace infer::gpu
