#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "src/core/thread_pool.hpp"
#include "src/format/caffemodel.hpp"
#include "src/format/lazy_file.hpp"
#include "src/net/weights/weight_store.hpp"

namespace infer::internal {

/// A caffemodel or HDF5 weights, which several Nets may load in turn, even from a pipe.
class WeightFile {
 public:
  explicit WeightFile(const std::filesystem::path& file);

  /// `bytes` outlive this. Errors call them `origin`.
  WeightFile(std::string_view bytes, std::string origin);

  /// Changes nothing if the weights do not fit.
  void LoadInto(WeightStore& store, ThreadPool& pool) const;

 private:
  void Parse(std::string_view bytes);

  std::string origin_;
  std::optional<format::LazyFile> file_;  // Set if `layers_` point into it.
  std::string from_hdf5_;
  std::vector<format::StoredLayer> layers_;
};

/// As a caffemodel.
void SaveWeights(WeightStore& store, const std::string& net_name,
                 const std::filesystem::path& file);

}  // namespace infer::internal
