#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "src/core/thread_pool.hpp"
#include "src/net/weights/weight_store.hpp"

namespace infer::internal {

// Load a caffemodel or HDF5 weights, and change nothing if those do not fit. Errors call the bytes
// `origin`.
void LoadWeights(const std::filesystem::path& file, WeightStore& store, ThreadPool& pool);
void LoadWeights(std::string_view bytes, const std::string& origin, WeightStore& store,
                 ThreadPool& pool);

/// As a caffemodel.
void SaveWeights(WeightStore& store, const std::string& net_name,
                 const std::filesystem::path& file);

}  // namespace infer::internal
