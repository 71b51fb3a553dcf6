// Each fast kernel gives what its simple kernel gives, in every order of its threads.

#include "tests/gpu/operations.hpp"

#include <algorithm>
#include <climits>
#include <numeric>

#include "src/gpu/kernels/gemm_tiles.hpp"
#include "tests/gpu/fibers/run_kernel.hpp"
#include "tests/support/harness.hpp"

namespace infer::test {
namespace {

using fibers::Order;
using Form = gpu::FastKernel::Form;
using Kind = gpu::Epilogue::Kind;
using Run = std::function<void(OnHost&, const fibers::Options&)>;

constexpr Order kOrders[] = {Order::kForward, Order::kBackward, Order::kShuffled};

/// Dense, a slice that allows vectors, and two that do not.
std::vector<Storage> Storages() {
  std::vector<Storage> storages;
  for (const bool half : {false, true})
    storages.insert(storages.end(), {{half}, {half, 8}, {half, 3}, {half, 8, 1}});
  return storages;
}

/// All that lies in the output's span, with poison as a number that nothing else gives.
Floats Output(const OnHost& host, bool half) {
  const gpu::Tensor all{host.output().data(), 0, half};
  Floats values(host.output().size() / all.value_bytes());
  for (int i = 0; i < std::ssize(values); ++i)
    values[i] = std::isnan(all.Load(0, i)) ? -777 : all.Load(0, i);
  return values;
}

bool Agrees(const gpu::Operation& operation, const Run& run, const fibers::Options& options) {
  const bool half = std::visit([](const auto& op) { return op.out.half; }, operation);
  const OnHost simple(operation);
  OnHost fast(operation);
  fibers::RunKernel(simple.operation());
  run(fast, options);
  // Sums may cancel. Nothing else may be off by more than a share of the value itself.
  const bool sums = std::holds_alternative<gpu::ConvolveKernel>(operation) ||
                    std::holds_alternative<gpu::PoolKernel>(operation);
  return std::ranges::equal(
      Output(fast, half), Output(simple, half), [&](float found, float expected) {
        return std::abs(found - expected) <=
               (half ? 1e-3F : 1e-5F) * std::abs(expected) + (sums ? 5e-5F : 1e-7F);
      });
}

Run Fast(Form form = Form::kGeneral) {
  return [form](OnHost& host, const fibers::Options& options) {
    fibers::RunKernel(gpu::FastKernel{host.operation(), form}, options);
  };
}

void ExpectAgreement(const gpu::Operation& operation, const Run& run = Fast()) {
  const gpu::Problem problem(operation, Precision::kFp32);
  for (const Order order : kOrders) {
    EXPECT_TRUE(Agrees(operation, run, {order}))
        << problem.geometry << " at " << problem.size << " in order " << static_cast<int>(order);
  }
}

TEST(Divisor, DividesAsTheOperatorDoes) {
  Dice dice(1);
  for (int i = 0; i < 3000; ++i) {
    const int value = i < 2000 ? i + 1 : i == 2000 ? INT_MAX : dice.Between(1, INT_MAX - 1);
    const gpu::Divisor divisor(value);
    for (const int number : {0, value - 1, value, INT_MAX / value * value - 1, INT_MAX}) {
      ASSERT_EQ(divisor.Divide(number).quotient, number / value) << number << " / " << value;
      ASSERT_EQ(divisor.Divide(number).remainder, number % value);
    }
  }
}

TEST(FastKernels, ApplyEachEpilogueAndConvert) {
  for (const Storage& out : Storages()) {
    for (const int channels : {1, 3, 4, 24}) {
      const Storage other{!out.half, out.gap, out.offset};
      for (const Storage& in : {out, other})
        ExpectAgreement(
            gpu::ApplyKernel{40 * channels, channels, in.Of(channels), out.Of(channels)});
      for (const Kind kind :
           {Kind::kNone, Kind::kClip, Kind::kLeaky, Kind::kSigmoid, Kind::kTanh, Kind::kPower,
            Kind::kExp, Kind::kLog, Kind::kElu, Kind::kSoftplus, Kind::kThreshold}) {
        gpu::Epilogue epilogue = out.EpilogueOf(kind, channels, channels > 3);
        epilogue.scale = epilogue.bias;
        epilogue.high = 0.5F;
        ExpectAgreement(gpu::ApplyKernel{67 * channels, channels, out.Of(channels),
                                         out.Of(channels), epilogue});
      }
    }
  }
}

TEST(FastKernels, CombineAndBroadcast) {
  using Combination = plan::Eltwise::Kind;
  for (const Storage& storage : Storages()) {
    for (const int channels : {5, 16}) {
      const gpu::Tensor tensor = storage.Of(channels);
      for (const Combination kind : {Combination::kProduct, Combination::kSum, Combination::kMax}) {
        for (const int repeats : {1, 24, 72}) {
          ExpectAgreement(gpu::EltwiseKernel{72 * channels,
                                             channels,
                                             {kind, 2, -1},
                                             repeats,
                                             tensor,
                                             tensor,
                                             tensor,
                                             {.activation = Kind::kTanh}});
        }
      }
    }
  }
}

gpu::TransposeKernel Transposing(int rows, int columns, const Storage& in, const Storage& out) {
  return {2 * rows * columns, rows, columns, in.Of(columns), out.Of(rows)};
}

TEST(FastKernels, TransposeSquareAndNarrowPictures) {
  for (const Storage& out : Storages()) {
    for (const auto& [rows, columns] :
         {std::pair{1, 16}, {16, 1}, {3, 1104}, {1104, 3}, {72, 136}, {65, 67}, {8, 520}}) {
      ExpectAgreement(Transposing(rows, columns, out, out));
      ExpectAgreement(Transposing(rows, columns, {!out.half}, out));
    }
  }
}

TEST(FastKernels, PoolWindowsAndWholeMaps) {
  for (const Storage& storage : Storages()) {
    for (const auto kind : {plan::Pooling::Kind::kMax, plan::Pooling::Kind::kAverage}) {
      for (const int channels : {1, 7, 24, 72}) {
        // The last has a window that lies outside the map.
        for (const plan::Window& window :
             {Square(2, 2), Square(3, 2, 1), {{5, 1, 2}, {1, 3}}, Square(1, 4)})
          ExpectAgreement(PoolingOf(2, {7, 10, channels}, {kind, window}, storage));
        for (const int side : {1, 7, 19})
          ExpectAgreement(PoolingOf(2, {side, side, channels}, {kind, Square(side)}, storage),
                          Fast(Form::kWholeMap));
      }
    }
  }
}

gpu::NormalizeKernel Normalizing(int pixels, int channels, bool softmax, const Storage& storage) {
  return {pixels * channels, channels, softmax, 1e-3F, storage.Of(channels), storage.Of(channels)};
}

TEST(FastKernels, NormalizeWithGroupsOfEverySize) {
  for (const Storage& storage : Storages()) {
    for (const int channels : {1, 2, 8, 21, 64, 100, 512, 1000, 5000}) {
      for (const bool softmax : {false, true})
        ExpectAgreement(Normalizing(channels < 100 ? 131 : 3, channels, softmax, storage));
    }
  }
}

TEST(FastKernels, NormalizeLocally) {
  for (const Storage storage : {Storage{}, {true}, {false, 8}}) {
    for (const int size : {1, 3, 5, 9}) {
      for (const int channels : {8, 40}) {
        const gpu::LrnKernel op{9 * channels,
                                channels,
                                {size, 2, 0.75F, 1},
                                storage.Of(channels),
                                storage.Of(channels)};
        ASSERT_TRUE(gpu::HasFastKernel(op));
        ExpectAgreement(op);
      }
    }
  }
}

Run Depthwise(Form form) {
  return [form](OnHost& host, const fibers::Options& options) {
    auto op = std::get<gpu::ConvolveKernel>(host.operation());
    const int count = op.channels * op.taps();
    const gpu::Tensor by_tap{host.Allocate(std::size_t{1} * count * op.out.value_bytes()).data(),
                             op.channels, op.out.half};
    fibers::RunKernel(gpu::TransposeKernel{
        count, op.channels, op.taps(), {op.weights.data, op.taps(), op.out.half}, by_tap});
    op.weights = by_tap;
    fibers::RunKernel(gpu::FastKernel{op, form}, options);
  };
}

TEST(FastKernels, ConvolveDepthwiseWithTheWholeEpilogue) {
  int four_pixels = 0;
  Dice dice(1);
  for (const Storage& storage : Storages()) {
    for (const plan::Window& window : {Square(3, 1, 1),
                                       Square(3, 2, 1),
                                       Square(5, 1, 2),
                                       Square(5, 2),
                                       Square(3, 1, 4),
                                       Square(3, 1, 2, 2),
                                       Square(4, 2, 1),
                                       {{2, 3, 1, 2}, {3, 1, 0}}}) {
      for (const bool transposed : {false, true}) {
        const int channels = dice.Pick({5, 8, 24, 24});
        const Kind kind = dice.Pick({Kind::kNone, Kind::kClip, Kind::kLeaky});
        const auto op = ConvolutionOf(
            {2, {9, dice.Between(8, 14), channels}, channels, window, channels, transposed},
            storage, storage.EpilogueOf(kind, channels, dice.Flip()));
        ExpectAgreement(op, Depthwise(Form::kGeneral));
        if (!gpu::HasUnrolledKernel(op)) continue;
        ExpectAgreement(op, Depthwise(Form::kFourPixels));
        ++four_pixels;
      }
    }
  }
  EXPECT_GT(four_pixels, 12);
}

/// Pads the input and the weights first, unless the kernel can read them as they are.
Run ImplicitGemm(int tile) {
  return [tile](OnHost& host, const fibers::Options& options) {
    auto op = std::get<gpu::ConvolveKernel>(host.operation());
    const auto pad = [&](gpu::Tensor& tensor, int pixels, int channels) {
      const int stride = gpu::DivideUp(channels, 4) * 4;
      if (tensor.aligned() && stride == channels) return channels;
      const gpu::Tensor padded{host.Allocate(sizeof(float) * pixels * stride).data(), stride};
      fibers::RunKernel(gpu::PadChannelsKernel{pixels, channels, tensor, padded}, options);
      tensor = padded;
      return stride;
    };
    pad(op.weights, op.channels * op.taps(), op.fine_channels_in_group());
    op.from.c = pad(op.in, op.pictures() * op.from.area(), op.from.c);
    fibers::RunKernel(gpu::ImplicitGemmKernel{op, tile}, options);
  };
}

TEST(FastKernels, ConvolveAsAnImplicitGemmInEachTile) {
  const ConvolutionShape shapes[] = {
      {2, {9, 8, 8}, 136, Square(1)},        // Several tiles each way, and a short sum.
      {1, {5, 4, 136}, 8, Square(3, 1, 1)},  // More stages than shared memory holds.
      {2, {9, 11, 3}, 21, Square(7, 2, 3)},  // Odd numbers of channels.
      {1, {7, 9, 24}, 24, Square(3, 1, 2, 2), 3},
      {3, {6, 7, 16}, 10, {{2, 3, 1, 2}, {3, 1, 0}}, 2},
      {1, {1, 1, 40}, 8, Square(1)}};
  Dice dice(1);
  for (int tile = 0; tile < std::ssize(gpu::kGemmTiles); ++tile) {
    for (const ConvolutionShape& shape : shapes) {
      for (const Storage storage : {Storage{}, {false, 8}, {false, 8, 1}}) {
        const Kind kind = dice.Pick({Kind::kNone, Kind::kClip, Kind::kLeaky});
        SCOPED_TRACE(tile);
        ExpectAgreement(
            ConvolutionOf(shape, storage, storage.EpilogueOf(kind, shape.outputs, dice.Flip())),
            ImplicitGemm(tile));
      }
    }
  }
}

/// In rounds of five tiles, with plain loops for the products.
Run Winograd(int tile) {
  return [tile](OnHost& host, const fibers::Options& options) {
    using Side = gpu::WinogradKernel::Side;
    constexpr int kRound = 5;
    const auto& op = std::get<gpu::ConvolveKernel>(host.operation());
    const std::ptrdiff_t points = std::ptrdiff_t{tile + 2} * (tile + 2), inputs = op.from.c,
                         outputs = op.to.c;
    const auto floats = [&](std::size_t count) {
      return reinterpret_cast<float*>(host.Allocate(4 * count).data());
    };
    float* u = floats(points * outputs * inputs);
    float* v = floats(points * kRound * inputs);
    float* m = floats(points * kRound * outputs);
    fibers::RunKernel(
        gpu::WinogradFiltersKernel{op.to.c * op.from.c, op.from.c, tile, op.weights, u});
    const int tiles = op.pictures() * gpu::DivideUp(op.to.h, tile) * gpu::DivideUp(op.to.w, tile);
    for (int first = 0; first < tiles; first += kRound) {
      const int count = std::min(kRound, tiles - first);
      fibers::RunKernel(gpu::WinogradKernel{op, Side::kInput, tile, first, count, kRound, v},
                        options);
      for (std::ptrdiff_t i = 0; i < points * kRound * outputs; ++i) {
        const float* row = v + i / outputs * inputs;
        m[i] = std::inner_product(
            row, row + inputs, u + (i / outputs / kRound * outputs + i % outputs) * inputs, 0.0F);
      }
      fibers::RunKernel(gpu::WinogradKernel{op, Side::kOutput, tile, first, count, kRound, m},
                        options);
    }
  };
}

TEST(FastKernels, TransformForWinograd) {
  for (const Storage storage : {Storage{}, {false, 8}}) {
    for (const int tile : {2, 4}) {
      for (const int pad : {0, 1, 3}) {
        for (const Kind kind : {Kind::kClip, Kind::kLeaky}) {
          ExpectAgreement(ConvolutionOf({2, {7, 9, 8}, 12, Square(3, 1, pad)}, storage,
                                        storage.EpilogueOf(kind, 12, pad == 1)),
                          Winograd(tile));
        }
      }
    }
  }
}

TEST(Fibers, CatchARemovedBarrierInEachKernelThatHasOne) {
  const auto caught = [](const gpu::Operation& operation, Form form) {
    return std::ranges::any_of(kOrders, [&](Order order) {
      return !Agrees(operation, Fast(form), {.order = order, .remove_barriers = true});
    });
  };
  EXPECT_TRUE(caught(Transposing(72, 136, {}, {}), Form::kGeneral));
  EXPECT_TRUE(caught(Normalizing(3, 1000, true, {}), Form::kGeneral));
  for (const auto kind : {plan::Pooling::Kind::kMax, plan::Pooling::Kind::kAverage})
    EXPECT_TRUE(caught(PoolingOf(2, {7, 7, 24}, {kind, Square(7)}, {}), Form::kWholeMap));
}

/// Warp 0 reads what the others wrote, so it is right without its barrier if it happens to run
/// last.
TEST(Fibers, NeedSeveralOrdersForThat) {
  const auto op = PoolingOf(1, {7, 7, 24}, {plan::Pooling::Kind::kAverage, Square(7)}, {});
  EXPECT_FALSE(
      Agrees(op, Fast(Form::kWholeMap), {.order = Order::kForward, .remove_barriers = true}));
  EXPECT_TRUE(
      Agrees(op, Fast(Form::kWholeMap), {.order = Order::kBackward, .remove_barriers = true}));
}

TEST(Fibers, RefuseWhatCudaLeavesUndefined) {
  const auto run = [](const std::function<void(const fibers::Thread&)>& body) {
    fibers::RunBlock(0, 64, {}, body);
  };
  EXPECT_DEATH(run([](const auto& thread) {
                 if (thread.index() < 32) thread.Sync();
               }),
               "some warps end while others wait");
  EXPECT_DEATH(run([](const auto& thread) {
                 if (thread.index() != 5) thread.ShuffleXor(1, 1);
               }),
               "do not meet at the same barrier or exchange");
  alignas(16) char bytes[16];
  EXPECT_DEATH(run([&](const auto& thread) { thread.StartCopy(bytes, bytes, false); }),
               "ends while its copies are in flight");
}

}  // namespace
}  // namespace infer::test
