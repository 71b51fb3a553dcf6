#include "src/format/read_values.hpp"

#include <algorithm>

#include "src/core/allocate.hpp"
#include "src/core/shape.hpp"

namespace infer::format {

std::vector<std::shared_ptr<float>> ReadValues(std::span<const StoredBlob> blobs,
                                               const LazyFile* file, internal::ThreadPool& pool) {
  struct Piece {
    std::string_view from;
    char* to;
  };
  constexpr std::size_t kPieceBytes = 2 << 20;

  std::vector<std::shared_ptr<float>> values;
  std::vector<Piece> pieces;
  std::size_t bytes = 0;
  for (const StoredBlob& blob : blobs) {
    values.push_back(internal::AllocateWeights(internal::CheckedCount(blob.shape())));
    if (blob.floats().empty()) blob.CopyTo(values.back().get());
    auto* to = reinterpret_cast<char*>(values.back().get());
    for (std::size_t at = 0; at < blob.floats().size(); at += kPieceBytes)
      pieces.push_back({blob.floats().substr(at, kPieceBytes), to + at});
    bytes += blob.floats().size();
  }

  // Most of the time goes into the first touch of each page, which threads can share.
  const std::size_t tasks = std::min(bytes / kPieceBytes + 1, pieces.size());
  pool.ForEach(static_cast<int>(tasks), [&](std::size_t task, int /*thread*/) {
    for (std::size_t i = pieces.size() * task / tasks; i < pieces.size() * (task + 1) / tasks;
         ++i) {
      if (file != nullptr) {
        file->Copy(pieces[i].from, pieces[i].to);
      } else {
        std::ranges::copy(pieces[i].from, pieces[i].to);
      }
    }
  });
  return values;
}

}  // namespace infer::format
