// Which methods apply to an operation, and in which order they are tried when nothing was timed.
// The order comes from counting traffic and multiplications, and from reading cuDNN's plans. It has
// not been measured.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <iterator>
#include <utility>

#include "src/gpu/methods/implicit_gemm.hpp"
#include "src/gpu/methods/library.hpp"
#include "src/gpu/methods/method.hpp"
#include "src/gpu/session.hpp"

namespace infer::gpu {
namespace {

using Form = FastKernel::Form;

class Simple final : public Method {
  void Enqueue(Stream& stream, const Operation& operation,
               const Memory& /*memory*/) const override {
    stream.Launch(operation);
  }
};

class OwnKernel final : public Method {
 public:
  explicit OwnKernel(Form form) : form_(form) {}

  /// The only convolutions that come here are depthwise.
  FilterLayout filter_layout() const override { return FilterLayout::kByTap; }

  void Enqueue(Stream& stream, const Operation& operation,
               const Memory& /*memory*/) const override {
    stream.Launch(FastKernel{operation, form_});
  }

 private:
  Form form_;
};

Family Own(std::string name, Form form = Form::kGeneral) {
  return OwnFamily(std::move(name), [form] { return std::make_unique<OwnKernel>(form); });
}

/// Our kernels compute positions in ints, which a window of absurd size would overflow.
bool HasOrdinaryWindow(const ConvolveKernel& op) {
  const auto fits = [](const plan::Slide& slide, std::int64_t from, std::int64_t to) {
    return (std::max(from, to) + 8) * slide.stride + std::int64_t{slide.kernel} * slide.dilation +
               slide.pad <
           (1 << 30);
  };
  return fits(op.window.y, op.from.h, op.to.h) && fits(op.window.x, op.from.w, op.to.w);
}

class Lister {
 public:
  Lister(Session& session, Precision precision)
      : stream_(session.stream()), resources_(session.card().resources()), precision_(precision) {}

  std::vector<Family> families;

  void operator()(const ApplyKernel& /*op*/) { families = {Own("element-wise")}; }
  void operator()(const EltwiseKernel& /*op*/) { families = {Own("element-wise")}; }
  void operator()(const TransposeKernel& /*op*/) { families = {Own("transpose")}; }
  void operator()(const NormalizeKernel& op) {
    families = {Own(op.softmax ? "softmax" : "normalize")};
  }

  void operator()(const LrnKernel& op) {
    if (HasFastKernel(op)) families = {Own("LRN")};
  }

  void operator()(const PoolKernel& op) {
    const auto& [y, x] = op.pooling.window;
    const bool whole_map = op.to.area() == 1 && y.kernel >= op.from.h && x.kernel >= op.from.w &&
                           y.pad == 0 && x.pad == 0;
    if (whole_map) families = {Own("global pooling", Form::kWholeMap)};
    families.push_back(Own("pooling"));
  }

  void operator()(const ConvolveKernel& op) {
    if (op.groups == op.from.c && op.groups == op.to.c && HasOrdinaryWindow(op)) AddDepthwise(op);
    // In true fp32, cuDNN's plans for channels-last values transpose them in every Forward.
    const bool avoid_cudnn = precision_ == Precision::kFp32;
    const std::vector<int> tiles = WinogradTileSizes(op);
    const bool winograd_first = std::min(op.from.c, op.to.c) >= kLeastWinogradChannels;
    const bool product_first = IsProduct(op) && (avoid_cudnn || op.from.area() == op.to.area());
    const bool plain_relu =
        op.epilogue.activation != Epilogue::Kind::kClip || std::isinf(op.epilogue.high);

    if (winograd_first) AddWinograd(op, tiles);
    if (product_first) Add(op, Library::kCublas, Fusing::kLibrary);
    if (product_first && avoid_cudnn) Add(op, Library::kCublas, Fusing::kOwnKernel);
    if (plain_relu) Add(op, Library::kCudnn, Fusing::kLibrary);
    if (product_first && !avoid_cudnn) Add(op, Library::kCublas, Fusing::kOwnKernel);
    Add(op, Library::kCudnn, Fusing::kOwnKernel);

    // cuDNN's plans for a ReLU6 use no tensor cores.
    if (!plain_relu) Add(op, Library::kCudnn, Fusing::kLibrary);
    if (IsProduct(op) && !product_first) {
      Add(op, Library::kCublas, Fusing::kLibrary);
      Add(op, Library::kCublas, Fusing::kOwnKernel);
    }
    if (!winograd_first) AddWinograd(op, tiles);
    // It is meant to beat cuDNN in fp32. Until that has been measured, it wins only by tuning.
    if (precision_ == Precision::kFp32 && HasOrdinaryWindow(op))
      std::ranges::move(ImplicitGemmFamilies(op, resources_), std::back_inserter(families));
    Add(op, Library::kCudnn, Fusing::kGenericPlan);
  }

 private:
  /// With fewer, Winograd's transforms cost more than the products save.
  static constexpr int kLeastWinogradChannels = 32;

  /// With fewer tiles, reading the larger filters of 4x4 costs more than the products save.
  static constexpr int kLeastLargeTiles = 32;

  /// With fewer results, a thread for four pixels would leave much of a large card idle.
  static constexpr int kLeastResultsForFourPixels = 1 << 19;

  void Add(const ConvolveKernel& op, Library library, Fusing fusing) {
    if (fusing == Fusing::kOwnKernel || CanFuse(library, op))
      families.push_back(LibraryFamily(stream_, op, precision_, library, fusing));
  }

  void AddDepthwise(const ConvolveKernel& op) {
    families.push_back(Own("depthwise"));
    if (!HasUnrolledKernel(op)) return;
    families.insert(op.count >= kLeastResultsForFourPixels ? families.begin() : families.end(),
                    Own("depthwise, 4 pixels", Form::kFourPixels));
  }

  /// Only in fp32: its transforms would magnify the rounding of the other precisions.
  std::vector<int> WinogradTileSizes(const ConvolveKernel& op) const {
    const auto is_plain_3 = [](const plan::Slide& slide) {
      return slide.kernel == 3 && slide.stride == 1 && slide.dilation == 1;
    };
    if (precision_ != Precision::kFp32 || op.transposed || op.groups != 1 || !IsAligned(op) ||
        !is_plain_3(op.window.y) || !is_plain_3(op.window.x) || !HasOrdinaryWindow(op))
      return {};
    const std::int64_t large = WinogradTiles(op, 4), small = WinogradTiles(op, 2);
    if (large >= kLeastLargeTiles && 36 * large < 16 * small) return {4, 2};
    return {2, 4};
  }

  void AddWinograd(const ConvolveKernel& op, const std::vector<int>& tiles) {
    for (const int tile : tiles) families.push_back(WinogradFamily(stream_, op, tile));
  }

  Stream& stream_;
  Resources resources_;
  Precision precision_;
};

}  // namespace

std::vector<Family> FamiliesFor(Session& session, const Operation& operation, Precision precision) {
  Lister lister(session, precision);
  std::visit(lister, operation);
  return std::move(lister.families);
}

std::unique_ptr<Method> NewSimpleMethod() { return std::make_unique<Simple>(); }

}  // namespace infer::gpu
