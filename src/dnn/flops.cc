#include "src/dnn/flops.hpp"

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace infer::dnn_detail {
namespace {

std::int64_t ValuesOf(const Net& net, const std::vector<std::string>& blobs) {
  std::int64_t count = 0;
  for (const std::string& blob : blobs) count += net.blob_by_name(blob)->count();
  return count;
}

/// The values of one filter. A layer that the program has replaced may have no weights.
std::int64_t FilterSize(const Layer& layer) {
  return layer.blobs().empty() ? 0 : layer.blobs()[0]->count(1);
}

std::int64_t PoolingFlops(const Blob& input, const Params& pooling) {
  const int side = pooling.get("kernel_size", 0);
  const std::int64_t window =
      std::int64_t{pooling.get("kernel_h", side)} * pooling.get("kernel_w", side);
  const bool divides = pooling.choice("pool", {"MAX", "AVE", "STOCHASTIC"}, 0) != 0;
  return (window > 0 ? window : input.count(2)) + (divides ? 1 : 0);
}

std::int64_t FlopsForEachResult(const Net& net, const Layer& layer, const Params& params) {
  const std::string& type = layer.type();
  if (type == "Convolution") return 2 * FilterSize(layer) + 1;
  if (type == "InnerProduct") return 3 * FilterSize(layer);
  if (type == "Eltwise") return std::ssize(layer.bottom_names());
  if (type == "Pooling")
    return PoolingFlops(*net.blob_by_name(layer.bottom_names().at(0)),
                        params.block("pooling_param"));
  const std::map<std::string_view, int> fixed = {
      {"AbsVal", 1}, {"BNLL", 5},  {"BatchNorm", 3}, {"ELU", 2},     {"PReLU", 1}, {"ReLU", 1},
      {"ReLU6", 2},  {"Scale", 2}, {"Sigmoid", 3},   {"Softmax", 4}, {"TanH", 1}};
  return fixed.contains(type) ? fixed.at(type) : 0;
}

}  // namespace

std::int64_t CountFlops(const Net& net, const Layer& layer, const Params& params) {
  if (layer.type() == "Deconvolution")
    return 2 * ValuesOf(net, layer.bottom_names()) * FilterSize(layer);
  return ValuesOf(net, layer.top_names()) * FlopsForEachResult(net, layer, params);
}

}  // namespace infer::dnn_detail
