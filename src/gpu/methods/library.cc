#include "src/gpu/methods/library.hpp"

#include <cmath>
#include <cstdint>
#include <utility>

namespace infer::gpu {
namespace {

Layout LayoutOf(std::int64_t pictures, const Map& map, std::int64_t stride) {
  return {.dims = {pictures, map.c, map.h, map.w},
          .strides = {stride * map.area(), 1, stride * map.w, stride}};
}

/// A convolution as a library gets it. The libraries' fast kernels assume that a tensor starts at a
/// multiple of 16 bytes, and fault otherwise. So a slice that does not, and the pixels that a
/// strided product reads, pass through the scratch memory.
struct Staging {
  Staging(const ConvolveKernel& op, Library library)
      : skips_pixels(library == Library::kCublas && op.from.area() != op.to.area()),
        in_map(skips_pixels ? Map{op.to.h, op.to.w, op.from.c} : op.from),
        in_count(op.pictures() * in_map.area() * in_map.c) {
    const std::size_t value_bytes = op.out.value_bytes();
    if (skips_pixels || op.in.misalignment() != 0) in_bytes = ScratchPart(in_count * value_bytes);
    if (op.out.misalignment() != 0) out_bytes = ScratchPart(op.count * value_bytes);
  }

  Tensor In(const ConvolveKernel& op, std::byte* scratch) const {
    return in_bytes > 0 ? Tensor{scratch, op.from.c, op.in.half} : op.in;
  }

  Tensor Out(const ConvolveKernel& op, std::byte* scratch) const {
    return out_bytes > 0 ? Tensor{scratch + in_bytes, op.to.c, op.out.half} : op.out;
  }

  bool skips_pixels;
  Map in_map;
  int in_count;
  std::size_t in_bytes = 0;  // In the scratch memory; 0 for a tensor that is used in place.
  std::size_t out_bytes = 0;
};

Fusion FusionOf(const Epilogue& epilogue) {
  Fusion fusion{.residual = epilogue.residual.data != nullptr,
                .bias = true,
                .relu = epilogue.activation == Epilogue::Kind::kClip};
  if (fusion.relu) fusion.relu_limit = epilogue.high;
  return fusion;
}

LibrarySpec SpecOf(const ConvolveKernel& op, Precision precision, Library library, bool fused) {
  const Staging staging(op, library);
  const Fusion fusion = fused ? FusionOf(op.epilogue) : Fusion{};
  const int x_stride = staging.in_bytes > 0 ? op.from.c : op.in.stride;
  const int y_stride = staging.out_bytes > 0 ? op.to.c : op.out.stride;
  const int z_stride = fusion.residual ? op.epilogue.residual.stride : y_stride;
  if (library == Library::kCublas) {
    return ProductSpec{.precision = precision,
                       .rows = op.count / op.channels,
                       .inputs = op.from.c,
                       .outputs = op.to.c,
                       .x_stride = x_stride,
                       .y_stride = y_stride,
                       .z_stride = z_stride,
                       .fusion = fusion};
  }
  const auto& [y, x] = op.window;
  const int depth = op.fine_channels_in_group();
  return ConvolutionSpec{.precision = precision,
                         .transposed = op.transposed,
                         .x = LayoutOf(op.pictures(), op.from, x_stride),
                         .w = LayoutOf(op.coarse_channels(), {y.kernel, x.kernel, depth}, depth),
                         .y = LayoutOf(op.pictures(), op.to, y_stride),
                         .z = fusion.residual ? LayoutOf(op.pictures(), op.to, z_stride) : Layout{},
                         .pad = {y.pad, x.pad},
                         .stride = {y.stride, x.stride},
                         .dilation = {y.dilation, x.dilation},
                         .fusion = fusion};
}

class LibraryMethod final : public Method {
 public:
  LibraryMethod(const Staging& staging, bool fused, std::unique_ptr<LibraryPlan> plan)
      : staging_(staging), fused_(fused), plan_(std::move(plan)) {}

  std::size_t scratch_bytes() const override {
    return staging_.in_bytes + staging_.out_bytes + plan_->workspace_bytes();
  }

  void Enqueue(Stream& stream, const Operation& operation, const Memory& memory) const override {
    const auto& op = std::get<ConvolveKernel>(operation);
    auto* scratch = static_cast<std::byte*>(memory.scratch);
    const Tensor x = staging_.In(op, scratch);
    const Tensor y = staging_.Out(op, scratch);
    if (staging_.skips_pixels) {
      // The average over a window of one pixel is that pixel.
      const plan::Pooling skip{plan::Pooling::Kind::kAverage, op.window};
      stream.Launch(FastKernel{
          PoolKernel{staging_.in_count, op.from.c, skip, op.from, staging_.in_map, op.in, x}});
    } else if (staging_.in_bytes > 0) {
      stream.Launch(FastKernel{ApplyKernel{staging_.in_count, op.from.c, op.in, x}});
    }
    plan_->Enqueue(stream, {.x = x.data,
                            .w = op.weights.data,
                            .y = y.data,
                            .z = op.epilogue.residual.data,
                            .bias = memory.bias,
                            .workspace = scratch + staging_.in_bytes + staging_.out_bytes});
    if (!fused_ && (staging_.out_bytes > 0 || !op.epilogue.empty()))
      stream.Launch(FastKernel{ApplyKernel{op.count, op.channels, y, op.out, op.epilogue}});
  }

 private:
  Staging staging_;
  bool fused_;
  std::unique_ptr<LibraryPlan> plan_;
};

std::string FamilyName(const ConvolveKernel& op, Library library, Fusing fusing) {
  const std::string name = library == Library::kCudnn ? "cuDNN" : "cuBLASLt";
  if (fusing == Fusing::kOwnKernel) return op.epilogue.empty() ? name : name + " + kernel";
  return name + (fusing == Fusing::kGenericPlan ? " fused, generic" : " fused");
}

}  // namespace

bool IsProduct(const ConvolveKernel& op) {
  const auto& [y, x] = op.window;
  return !op.transposed && op.groups == 1 && op.taps() == 1 && y.pad == 0 && x.pad == 0;
}

bool CanFuse(Library library, const ConvolveKernel& op) {
  const Epilogue& epilogue = op.epilogue;
  const bool relu = epilogue.activation == Epilogue::Kind::kClip && epilogue.low == 0 &&
                    (std::isinf(epilogue.high) || library == Library::kCudnn);
  return epilogue.bias != nullptr && (relu || epilogue.activation == Epilogue::Kind::kNone) &&
         !op.transposed && op.out.misalignment() == 0 && epilogue.residual.misalignment() == 0;
}

Family LibraryFamily(Stream& stream, const ConvolveKernel& op, Precision precision, Library library,
                     Fusing fusing) {
  const bool fused = fusing != Fusing::kOwnKernel;
  const LibrarySpec spec = SpecOf(op, precision, library, fused);
  const auto list = [=, &stream] {
    std::vector<std::string> names;
    for (PlanOffer& offer : stream.ListPlans(spec)) {
      if (!fused || offer.generic == (fusing == Fusing::kGenericPlan))
        names.push_back(std::move(offer.name));
    }
    return names;
  };
  const auto build = [=, &stream, staging = Staging(op, library)](const std::string& name) {
    std::unique_ptr<LibraryPlan> plan = stream.BuildPlan(spec, name);
    return plan ? std::make_unique<LibraryMethod>(staging, fused, std::move(plan)) : nullptr;
  };
  return {FamilyName(op, library, fusing), list, build};
}

}  // namespace infer::gpu
