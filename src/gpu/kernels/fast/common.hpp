#pragma once

// What the fast kernels share. Each of them is a struct with
//
//   kThreads, blocks()           its grid
//   Shared                       the shared memory of a block, which starts with any contents
//   operator()(thread, shared)   the code of one thread
//   kLeastBlocks                 optionally, how many must fit into a multiprocessor's registers
//
// The thread is a template parameter, so that the same source runs under CUDA and on the tests'
// fibers. It has:
//
//   block(), index()             blockIdx.x and threadIdx.x
//   Sync()                       __syncthreads
//   ShuffleXor(value, mask)      __shfl_xor_sync, for the whole warp
//   Ballot(predicate)            __ballot_sync, for the whole warp
//   Increment(counter)           atomicAdd(&counter, 1), in shared memory
//   StartCopy(to, from, wanted)  starts to copy 16 bytes into shared memory, or zeros if not wanted
//   EndCopyGroup()               makes a group of the copies that were started since the last one
//   AwaitCopies<n>()             waits for all of this thread's groups but the last n

#include <algorithm>
#include <cfloat>
#include <type_traits>

#include "src/gpu/kernels/tensor.hpp"

namespace infer::gpu::fast {

inline constexpr int kWarp = 32;

/// How many values make 16 bytes.
template <class T>
inline constexpr int kWidth = 16 / sizeof(T);

/// The base of a kernel whose `count` threads work each on their own.
template <int kBlockThreads = 256>
struct Independent {
  static constexpr int kThreads = kBlockThreads;
  struct Shared {};

  int count;

  int blocks() const { return DivideUp(count, kThreads); }

  /// The thread's number, or -1 if it has no work.
  template <class Thread>
  INFER_DEVICE int Number(const Thread& thread) const {
    const int number = thread.block() * kThreads + thread.index();
    return number < count ? number : -1;
  }
};

/// The module is compiled without contraction, so that the simple kernels round as the CPU does.
/// This is for the sums where a fused multiply-add pays.
INFER_DEVICE float MultiplyAdd(float a, float b, float c) {
#ifdef __CUDA_ARCH__
  return fmaf(a, b, c);
#else
  return a * b + c;
#endif
}

INFER_DEVICE float InverseRoot(float x) {
#ifdef __CUDA_ARCH__
  return rsqrtf(x);
#else
  return 1 / std::sqrt(x);
#endif
}

/// N adjacent channels, in registers.
template <int N>
struct Vector {
  float lanes[N];

  INFER_DEVICE static Vector All(float value) {
    Vector result;
    for (int i = 0; i < N; ++i) result[i] = value;
    return result;
  }

  INFER_DEVICE float& operator[](int i) { return lanes[i]; }
  INFER_DEVICE float operator[](int i) const { return lanes[i]; }

  INFER_DEVICE void AddProduct(const Vector& a, const Vector& b) {
    for (int i = 0; i < N; ++i) lanes[i] = MultiplyAdd(a[i], b[i], lanes[i]);
  }

  friend INFER_DEVICE Vector operator+(Vector a, const Vector& b) {
    for (int i = 0; i < N; ++i) a[i] += b[i];
    return a;
  }

  friend INFER_DEVICE Vector operator-(Vector a, const Vector& b) {
    for (int i = 0; i < N; ++i) a[i] -= b[i];
    return a;
  }

  friend INFER_DEVICE Vector operator*(Vector a, const Vector& b) {
    for (int i = 0; i < N; ++i) a[i] *= b[i];
    return a;
  }

  friend INFER_DEVICE Vector operator*(float factor, const Vector& a) { return All(factor) * a; }
};

/// What one instruction loads or stores: N values, or as many of them as make 16 bytes.
template <class T, int N>
struct alignas(std::min<std::size_t>(sizeof(T) * N, 16)) Access {
  static constexpr int kValues = N < kWidth<T> ? N : kWidth<T>;

  T values[kValues];
};

template <int N, class T>
INFER_DEVICE Vector<N> Load(const T* from) {
  using Unit = Access<T, N>;
  Vector<N> result;
  for (int i = 0; i < N; i += Unit::kValues) {
    const Unit unit = *reinterpret_cast<const Unit*>(from + i);
    for (int j = 0; j < Unit::kValues; ++j) result[i + j] = ToFloat(unit.values[j]);
  }
  return result;
}

/// Zeros if not `wanted`. N values are at most 16 bytes.
template <int N, class T>
INFER_DEVICE Vector<N> LoadIf(bool wanted, const T* from) {
  Access<T, N> unit{};
  if (wanted) unit = *reinterpret_cast<const Access<T, N>*>(from);
  return Load<N>(unit.values);
}

/// `*to = unit`, spelt out because nvcc splits some wide stores into narrow ones. No kernel
/// reads what it has stored, so the compiler need not know that this writes to memory.
template <class Unit>
INFER_DEVICE void Put(const Unit& unit, Unit* to) {
#ifdef __CUDA_ARCH__
  if constexpr (sizeof(Unit) >= 8) {
    std::uint32_t words[4];
    memcpy(words, &unit, sizeof unit);
    const std::size_t address = __cvta_generic_to_global(to);
    if constexpr (sizeof(Unit) == 16) {
      asm volatile("st.global.v4.b32 [%0], {%1, %2, %3, %4};" ::"l"(address), "r"(words[0]),
                   "r"(words[1]), "r"(words[2]), "r"(words[3]));
    } else {
      asm volatile("st.global.v2.b32 [%0], {%1, %2};" ::"l"(address), "r"(words[0]), "r"(words[1]));
    }
    return;
  }
#endif
  *to = unit;
}

template <int N, class T>
INFER_DEVICE void Store(const Vector<N>& values, T* to) {
  using Unit = Access<T, N>;
  for (int i = 0; i < N; i += Unit::kValues) {
    Unit unit;
    for (int j = 0; j < Unit::kValues; ++j) unit.values[j] = FromFloat<T>(values[i + j]);
    Put(unit, reinterpret_cast<Unit*>(to + i));
  }
}

/// For a kernel that wants it early, to hide the load's latency. Zeros if there is none.
template <int N>
INFER_DEVICE Vector<N> LoadBias(const Epilogue& epilogue, int channel) {
  return epilogue.bias != nullptr ? Load<N>(epilogue.bias + channel) : Vector<N>::All(0);
}

/// The last part of an epilogue. A convolution's has no transcendental activation, and its kernels
/// are smaller without the code for one.
template <bool kTranscendental = false, int N>
INFER_DEVICE Vector<N> Activate(Vector<N> x, const Epilogue& epilogue, int channel) {
  using Kind = Epilogue::Kind;
  if (epilogue.activation == Kind::kClip) {
    for (int i = 0; i < N; ++i) x[i] = epilogue.Clip(x[i]);
  } else if (epilogue.activation == Kind::kLeaky) {
    const Vector<N> slopes = Load<N>(epilogue.slopes + channel);
    for (int i = 0; i < N; ++i) x[i] = Epilogue::Leak(x[i], slopes[i]);
  } else if (kTranscendental && epilogue.activation != Kind::kNone) {
    INFER_UNROLL
    for (int i = 0; i < N; ++i) x[i] = epilogue.Transcendental(x[i]);
  }
  return x;
}

/// Applies what follows the bias in an epilogue, and stores the result.
template <class T, bool kTranscendental = false, int N>
INFER_DEVICE void FinishAfterBias(Vector<N> x, const Epilogue& epilogue, const Tensor& out,
                                  int pixel, int channel) {
  if (epilogue.residual.data != nullptr)
    x = x + Load<N>(epilogue.residual.Address<T>(pixel, channel));
  Store(Activate<kTranscendental>(x, epilogue, channel), out.Address<T>(pixel, channel));
}

/// Applies an epilogue and stores the result.
template <class T, bool kTranscendental = false, int N>
INFER_DEVICE void Finish(Vector<N> x, const Epilogue& epilogue, const Tensor& out, int pixel,
                         int channel) {
  if (epilogue.scale != nullptr) x = x * Load<N>(epilogue.scale + channel);
  if (epilogue.bias != nullptr) x = x + Load<N>(epilogue.bias + channel);
  FinishAfterBias<T, kTranscendental>(x, epilogue, out, pixel, channel);
}

/// Whether `index` is from 0 to `length` - 1, in one comparison.
INFER_DEVICE bool IsBelow(int index, int length) {
  return static_cast<unsigned>(index) < static_cast<unsigned>(length);
}

/// Turns a thread's number into its position in a batch of maps, with the vectors of channels
/// running fastest.
struct Positions {
  struct Position {
    int picture;
    int y;
    int x;
    int vector;
  };

  Divisor rows;
  Divisor columns;
  Divisor vectors;

  Positions(int height, int width, int in_pixel)
      : rows(height), columns(width), vectors(in_pixel) {}

  INFER_DEVICE Position Of(int pixel, int vector) const {
    const auto [row, x] = columns.Divide(pixel);
    const auto [picture, y] = rows.Divide(row);
    return {picture, y, x, vector};
  }

  INFER_DEVICE Position Of(int number) const {
    const auto [pixel, vector] = vectors.Divide(number);
    return Of(pixel, vector);
  }
};

/// One step of a sum, or of a search for the maximum, which passes over NaN.
INFER_DEVICE float Accumulate(bool maximum, float so_far, float value) {
  return maximum ? fmaxf(so_far, value) : so_far + value;
}

/// The exponent of the least power of two that is `count` or more, but at most `most`.
inline int Log2Up(int count, int most) {
  int exponent = 0;
  while (exponent < most && (1 << exponent) < count) ++exponent;
  return exponent;
}

/// Calls `visit.operator()<T>()` with the type that a tensor stores.
template <class Visit>
void ForType(const Tensor& tensor, const Visit& visit) {
  tensor.half ? visit.template operator()<Half>() : visit.template operator()<float>();
}

/// Calls `visit.operator()<T, N>()`, where N values are 16 bytes if that is possible, and else 1.
template <class Visit>
void ForTypeAndWidth(const Tensor& tensor, int channels, bool aligned, const Visit& visit) {
  ForType(tensor, [&]<class T>() {
    aligned&& channels % kWidth<T> == 0 ? visit.template operator()<T, kWidth<T>>()
                                        : visit.template operator()<T, 1>();
  });
}

}  // namespace infer::gpu::fast
