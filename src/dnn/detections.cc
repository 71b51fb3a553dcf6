#include "src/dnn/detections.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <tuple>
#include <vector>

#include "src/core/shape.hpp"

namespace infer::dnn_detail {

Array SortAndPadDetections(const Net& net, const format::LayerSpec& layer, const Blob& result) {
  std::vector<const float*> rows;
  const float* values = result.cpu_data();
  for (int i = 0; i + kDetectionColumns <= result.count(); i += kDetectionColumns) {
    if (values[i + 1] >= 0) rows.push_back(values + i);
  }
  std::ranges::sort(rows, {}, [](const float* row) {
    return std::tuple(row[0], std::isnan(row[2]) ? INFINITY : -row[2], row);
  });
  const std::int64_t most = layer.NewParams().block("detection_output_param").get("keep_top_k", -1);
  const int pictures = net.blob_by_name(layer.bottoms.at(0))->shape(0);
  const int count =
      internal::CheckedLength(std::max<std::int64_t>({most * pictures, std::ssize(rows), 1}));
  // Through a Blob, so that a huge `keep_top_k` meets the limits on memory.
  const Blob zeros({1, 1, count, kDetectionColumns});
  Array padded{zeros.shape(), {zeros.cpu_data(), zeros.cpu_data() + zeros.count()}};
  auto next = padded.values.begin();
  for (const float* row : rows) next = std::copy_n(row, kDetectionColumns, next);
  return padded;
}

}  // namespace infer::dnn_detail
