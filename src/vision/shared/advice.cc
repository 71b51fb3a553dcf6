#include "src/vision/shared/advice.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "src/core/joined.hpp"
#include "src/vision/shared/net_form.hpp"

namespace infer::vision {
namespace {

/// Whether the maps are coarse, and have the channels of so many anchors with at least one class.
bool LookLikeYolo(const std::vector<const Blob*>& maps, const Blob& input, int anchors) {
  constexpr int kFinestStride = 8;
  return std::ranges::all_of(maps, [&](const Blob* map) {
    return map->num_axes() == 4 && map->channels() == maps[0]->channels() &&
           map->channels() % anchors == 0 && map->channels() / anchors > 5 && map->count(2) > 1 &&
           map->width() <= input.width() / kFinestStride + 1;
  });
}

/// The preset that decodes such outputs, or an empty string.
std::string_view DetectorPreset(const Net& net, const std::vector<std::string>& names) {
  std::vector<const Blob*> blobs;
  for (const std::string& name : names) {
    if (name.find("bbox_pred_stride") != std::string::npos) return "retinaface";
    blobs.push_back(net.blob_by_name(name));
  }
  if (blobs.size() == 2 && blobs[0]->num_axes() == 3 && blobs[1]->num_axes() == 3 &&
      (blobs[0]->shape(2) == 4 || blobs[1]->shape(2) == 4))
    return "ultraface";
  if (LookLikeYolo(blobs, PictureInput(net), 3)) return "yolov3";
  return blobs.size() == 1 && LookLikeYolo(blobs, PictureInput(net), 5) ? "yolov2" : "";
}

std::string_view ForMap(const Blob& map) {
  if (map.channels() == 1)
    return "use the program `segment` for a mask, or `transform` for a picture";
  if (map.channels() == 3)
    return "use the program `transform` for a picture, or `segment` for classes";
  return "use the program `segment` for a map of classes";
}

}  // namespace

std::string Advice(const Net& net, const std::string& blob) {
  const std::vector<std::string> names = ResultBlobs(net, blob);
  const auto lists_boxes = [&](const std::string& name) {
    return IsDetectionList(*net.blob_by_name(name));
  };
  if (FindProposal(net) || std::ranges::any_of(names, lists_boxes))
    return "; this is a detector, so use the program `detect`";

  const std::string_view preset = DetectorPreset(net, names);
  std::string detect =
      preset.empty() ? "" : fmt::format("; if this is a detector, use `detect -preset {}`", preset);
  if (names.size() != 1) return detect;
  const Blob& only = *net.blob_by_name(names[0]);
  if (only.num_axes() == 4 && only.count(2) > 1) return fmt::format("{}; {}", detect, ForMap(only));
  return IsOneList(only, 1) ? "; use the program `classify` for a score for each class" : "";
}

std::string NamesWithShapes(const Net& net, const std::vector<std::string>& blobs) {
  std::vector<std::string> parts;
  parts.reserve(blobs.size());
  for (const std::string& name : blobs)
    parts.push_back(
        fmt::format("\"{}\" ({})", name, internal::Joined(net.blob_by_name(name)->shape(), "x")));
  return fmt::format("{}", fmt::join(parts, ", "));
}

bool IsOneList(const Blob& blob, int first_axis) {
  const auto axes = blob.shape().begin() + std::min(first_axis, blob.num_axes());
  return std::count_if(axes, blob.shape().end(), [](int n) { return n > 1; }) <= 1;
}

}  // namespace infer::vision
