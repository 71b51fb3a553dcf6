#pragma once

#include "infer/dnn/detail/net_core.hpp"
#include "infer/net.hpp"
#include "src/format/model.hpp"

namespace infer::dnn_detail {

/// The values in a row of DetectionOutput: picture, class, score, left, top, right and bottom.
inline constexpr int kDetectionColumns = 7;

/// The result of a DetectionOutput layer of `net`, as OpenCV gives it. Caffe sorts a picture's rows
/// by class, and has a row of -1 where nothing was found. OpenCV sorts them by score, and fills up
/// to `keep_top_k` rows for each picture with zeros.
Array SortAndPadDetections(const Net& net, const format::LayerSpec& layer, const Blob& result);

}  // namespace infer::dnn_detail
