#include <algorithm>
#include <utility>
#include <variant>
#include <vector>

#include "src/gpu/step.hpp"
#include "src/plan/faults.hpp"

namespace infer::gpu {
namespace {

/// An op that our own kernels compute.
class KernelStep final : public Step {
 public:
  KernelStep(plan::PlacedOp placed, Environment& shared) : Step(std::move(placed), shared) {}

  std::string method() const override {
    const plan::Op& primitive = op().op;
    if (primitive.is<plan::Input>()) return "input";
    return primitive.is<plan::Output>() ? "output" : "kernel";
  }

  std::size_t scratch_bytes() const override {
    const bool sums = op().op.is<plan::Softmax>() || op().op.is<plan::Normalize>();
    return sums ? sizeof(SoftmaxPart) * out().pixels() * parts() : 0;
  }

  void Prepare() override {
    Step::Prepare();
    if (op().op.is<plan::Affine>()) {
      scale_ = card().Put<float>(op().as<plan::Affine>().scale);
      bias_ = card().Put<float>(op().as<plan::Affine>().bias);
    }
    if (op().op.is<plan::Resample>()) {
      rows_ = card().Put<plan::Blend>(op().as<plan::Resample>().rows);
      columns_ = card().Put<plan::Blend>(op().as<plan::Resample>().columns);
    }
    if (op().op.is<plan::Unpool>()) {
      covering_rows_ = card().Put<plan::Interval>(op().as<plan::Unpool>().rows);
      covering_columns_ = card().Put<plan::Interval>(op().as<plan::Unpool>().columns);
    }
    if (op().op.is<plan::Scatter>()) {
      strays_.resize(static_cast<std::size_t>(out().n) * out().c);
      device_strays_ = card().AllocateRaw(std::span(strays_).size_bytes());
    }
    if (op().op.is<plan::Literal>()) literal_ = card().Put<float>(op().as<plan::Literal>().values);
  }

  void Enqueue(const Frame& frame) const override {
    std::visit([&](const auto& primitive) { Launch(primitive, frame); }, op().op.primitive);
  }

  void Check() override {
    if (!device_strays_) return;
    environment().session->Download(device_strays_.get(), strays_.data(),
                                    std::span(strays_).size_bytes());
    plan::RefuseStrays(op(), strays_);
  }

 private:
  /// How many threads share a sum over the channels of one pixel.
  int parts() const { return std::clamp(out().c / 16, 1, 32); }

  void Launch(const plan::Input& input, const Frame& frame) const {
    if (frame.inputs.empty()) return;
    const Tensor planes{const_cast<void*>(frame.inputs[input.slot]), out().area()};
    stream().Launch(
        TransposeKernel{out().size(), out().c, out().area(), planes, tensor(frame, out())});
  }

  void Launch(const plan::Output& output, const Frame& frame) const {
    const Tensor planes{frame.outputs[output.slot], in().area()};
    stream().Launch(TransposeKernel{in().size(), in().area(), in().c, tensor(frame, in()), planes});
  }

  void Launch(const plan::Transpose& /*transpose*/, const Frame& frame) const {
    stream().Launch(TransposeKernel{in().size(), in().area(), in().c, tensor(frame, in()),
                                    tensor(frame, out())});
  }

  void Launch(const plan::Shuffle& shuffle, const Frame& frame) const {
    stream().Launch(ShuffleKernel{out().size(), out().c, shuffle.groups, tensor(frame, in()),
                                  tensor(frame, out())});
  }

  void Launch(const plan::Affine& /*affine*/, const Frame& frame) const {
    Epilogue affine = epilogue();
    affine.scale = scale_.get();
    affine.bias = bias_.get();
    stream().Launch(
        ApplyKernel{out().size(), out().c, tensor(frame, in()), tensor(frame, out()), affine});
  }

  void Launch(const plan::Eltwise& eltwise, const Frame& frame) const {
    stream().Launch(EltwiseKernel{out().size(), out().c, eltwise, out().pixels() / in(1).pixels(),
                                  tensor(frame, in(0)), tensor(frame, in(1)), tensor(frame, out()),
                                  epilogue()});
  }

  void Launch(const plan::Pooling& pooling, const Frame& frame) const {
    stream().Launch(PoolKernel{out().size(), pooling, MapOf(in()), MapOf(out()),
                               tensor(frame, in()), tensor(frame, out())});
  }

  void Launch(const plan::Locate& locate, const Frame& frame) const {
    stream().Launch(PoolKernel{out().size(),
                               {.window = locate.window},
                               MapOf(in()),
                               MapOf(out()),
                               tensor(frame, in()),
                               tensor(frame, out()),
                               /*locates=*/true});
  }

  void Launch(const plan::Unpool& /*unpool*/, const Frame& frame) const {
    stream().Launch(UnpoolKernel{out().size(), covering_rows_.get(), covering_columns_.get(),
                                 MapOf(in()), MapOf(out()), tensor(frame, in(0)),
                                 tensor(frame, in(1)), tensor(frame, out())});
  }

  void Launch(const plan::Scatter& /*scatter*/, const Frame& frame) const {
    stream().Launch(ZeroKernel{out().size(), out().c, tensor(frame, out())});
    stream().Launch(ScatterKernel{out().n * out().c, out().c, in().area(), out().area(),
                                  tensor(frame, in(0)), tensor(frame, in(1)), tensor(frame, out()),
                                  static_cast<float*>(device_strays_.get())});
  }

  void Launch(const plan::Cell& /*cell*/, const Frame& frame) const {
    const bool has_memory = op().inputs.size() == 4;
    const int units = has_memory ? in(3).c : out().c;
    stream().Launch(CellKernel{out().n * units, units, tensor(frame, in(0)), tensor(frame, in(1)),
                               tensor(frame, in(2)), has_memory ? tensor(frame, in(3)) : Tensor{},
                               tensor(frame, out())});
  }

  void Launch(const plan::Lrn& lrn, const Frame& frame) const {
    stream().Launch(
        LrnKernel{out().size(), out().c, lrn, tensor(frame, in()), tensor(frame, out())});
  }

  void Launch(const plan::Softmax& /*softmax*/, const Frame& frame) const {
    auto* sums = static_cast<SoftmaxPart*>(frame.scratch);
    stream().Launch(
        SoftmaxPartsKernel{out().pixels() * parts(), out().c, parts(), tensor(frame, in()), sums});
    stream().Launch(SoftmaxKernel{out().size(), out().c, parts(), sums, tensor(frame, in()),
                                  tensor(frame, out())});
  }

  void Launch(const plan::Normalize& normalize, const Frame& frame) const {
    auto* squares = static_cast<float*>(frame.scratch);
    stream().Launch(
        SquaresKernel{out().pixels() * parts(), out().c, parts(), tensor(frame, in()), squares});
    stream().Launch(NormalizeKernel{out().size(), out().c, parts(), normalize.eps, squares,
                                    tensor(frame, in()), tensor(frame, out())});
  }

  void Launch(const plan::Resample& /*resample*/, const Frame& frame) const {
    stream().Launch(ResampleKernel{out().size(), rows_.get(), columns_.get(), MapOf(in()),
                                   MapOf(out()), tensor(frame, in()), tensor(frame, out())});
  }

  void Launch(const plan::Literal& /*literal*/, const Frame& frame) const {
    stream().Launch(ApplyKernel{
        out().size(), out().c, {const_cast<float*>(literal_.get())}, tensor(frame, out())});
  }

  /// Concat and View. Slices and Convolutions do not come here.
  template <class Primitive>
    requires std::same_as<Primitive, plan::Concat> || std::same_as<Primitive, plan::View> ||
             std::same_as<Primitive, plan::Slice> || std::same_as<Primitive, plan::Convolution>
  void Launch(const Primitive& /*primitive*/, const Frame& frame) const {
    for (const auto& [from, to] : op().Moves()) {
      stream().Launch(ApplyKernel{from.size(), from.c, tensor(frame, from), tensor(frame, to)});
    }
  }

  std::shared_ptr<const float> scale_;
  std::shared_ptr<const float> bias_;
  std::shared_ptr<const float> literal_;
  std::shared_ptr<const plan::Blend> rows_;
  std::shared_ptr<const plan::Blend> columns_;
  std::shared_ptr<const plan::Interval> covering_rows_;
  std::shared_ptr<const plan::Interval> covering_columns_;
  std::shared_ptr<void> device_strays_;  // Not in the scratch memory, which later steps overwrite.
  std::vector<float> strays_;
};

}  // namespace

std::unique_ptr<Step> MakeKernelStep(plan::PlacedOp op, Environment& environment) {
  return std::make_unique<KernelStep>(std::move(op), environment);
}

}  // namespace infer::gpu
