#include "src/net/feed.hpp"

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <functional>

#include "src/core/storage.hpp"
#include "src/core/thread_pool.hpp"
#include "src/net/engine.hpp"

namespace infer::internal {

void Feed(Net& net, Blob& input, const Shape& shape, const float* values) {
  input.Reshape(shape);
  const std::ptrdiff_t count = input.count();
  if (count == 0) return;
  auto* to = static_cast<float*>(StorageOf(input).mutable_cpu_data());
  if (std::less<>()(values, to + count) && std::less<>()(to, values + count)) {
    std::memmove(to, values, count * sizeof(float));
    return;
  }
  constexpr std::ptrdiff_t kPiece = 16 << 10;
  const auto pieces = static_cast<int>((count + kPiece - 1) / kPiece);
  EngineOf(net).runtime.pool().ForEach(pieces, [&](int piece, int /*thread*/) {
    const std::ptrdiff_t first = piece * kPiece;
    std::memcpy(to + first, values + first, std::min(kPiece, count - first) * sizeof(float));
  });
}

}  // namespace infer::internal
