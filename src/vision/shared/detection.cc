#include "src/vision/shared/detection.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <map>
#include <optional>
#include <tuple>
#include <utility>

#include "src/core/suppression.hpp"
#include "src/vision/shared/advice.hpp"
#include "src/vision/shared/net_form.hpp"

namespace infer::vision {
namespace {

void CheckOptions(const DetectorOptions& options) {
  const BoxDecoding& decoding = options.decoding;
  const auto require_fraction = [](const char* name, float value) {
    if (value >= 0 && value <= 1) return;
    throw Error(fmt::format("{} is {}; give 0 to 1", name, value));
  };
  require_fraction("threshold", options.threshold);
  require_fraction("nms_threshold", decoding.nms_threshold);
  const auto is_positive = [](float value) { return value > 0 && std::isfinite(value); };
  if (!std::ranges::all_of(decoding.anchors, is_positive))
    throw Error("the anchors must be above 0, and finite");
  if (!is_positive(decoding.scale_x_y) || !is_positive(decoding.center_variance) ||
      !is_positive(decoding.size_variance))
    throw Error("scale_x_y and the variances must be above 0, and finite");
  for (const BoxDecoding::Level& level : decoding.levels) {
    if (level.stride < 1 || level.sizes.empty() || !std::ranges::all_of(level.sizes, is_positive))
      throw Error("each level needs a stride and at least one size, all above 0");
  }
  const BoxFormat format = decoding.format;
  if (decoding.levels.empty() && (format == BoxFormat::kPriors || format == BoxFormat::kRetinaFace))
    throw Error("this format of boxes needs at least one level");
  if (!decoding.anchors.empty() && format != BoxFormat::kYoloV2 && format != BoxFormat::kYoloV3)
    throw Error("anchors are only for YOLO's maps; give -preset yolov3 or yolov2 as well");
}

DecoderPointer ChooseDecoder(const Net& net, const DetectorOptions& options,
                             std::optional<std::size_t> proposal) {
  const std::vector<std::string> blobs = ResultBlobs(net, options.blob);
  switch (options.decoding.format) {
    case BoxFormat::kYoloV2:
    case BoxFormat::kYoloV3:
      return MakeYoloDecoder(net, blobs, options.decoding);
    case BoxFormat::kPriors:
      return MakePriorDecoder(net, blobs, options.decoding);
    case BoxFormat::kRetinaFace:
      return MakeRetinaFaceDecoder(net, blobs, options.decoding);
    case BoxFormat::kAuto:
      break;
  }
  std::vector<std::string> lists = blobs;
  std::erase_if(lists, [&](const auto& name) { return !IsDetectionList(*net.blob_by_name(name)); });
  if (lists.size() == 1) return MakeListDecoder(net, lists[0]);
  if (proposal) return MakeRegionDecoder(net, blobs, *proposal);
  FailToDecode(net, blobs, "a detector without a preset",
               "one output of 1x1xNx7, as a DetectionOutput layer gives it");
}

/// Whether the blobs have a row for each of two pictures. Leaves the network reshaped for one.
bool TakesBatches(Net& net, const std::vector<std::string>& blobs) {
  const bool takes = TryBatch(net, 2) && std::ranges::all_of(blobs, [&](const std::string& name) {
                       return HasRows(*net.blob_by_name(name), 2);
                     });
  TryBatch(net, 1);
  return takes;
}

void DropOverlaps(std::vector<Found>& found, float nms_threshold) {
  // Suppression takes quadratic time, and a threshold of 0 lets every anchor through.
  constexpr int kMostCandidates = 10'000;
  std::vector<internal::Candidate> candidates;
  candidates.reserve(found.size());
  for (const Found& one : found)
    candidates.push_back({one.score, static_cast<int>(candidates.size())});
  internal::KeepBest(candidates, kMostCandidates);

  std::map<int, internal::Suppressor> by_class;
  std::vector<Found> kept;
  for (const internal::Candidate& candidate : candidates) {
    Found& one = found[candidate.index];
    const auto [suppressor, is_new] = by_class.try_emplace(one.index);
    if (is_new) suppressor->second.Restart({nms_threshold});
    if (suppressor->second.Admit(one.box)) kept.push_back(std::move(one));
  }
  found = std::move(kept);
}

Object InPicture(const Found& found, const Placement& placement, const Labels& labels) {
  const auto x = [&](float at) {
    return std::clamp<double>(placement.PictureX(at), 0, placement.picture.width);
  };
  const auto y = [&](float at) {
    return std::clamp<double>(placement.PictureY(at), 0, placement.picture.height);
  };
  const Box& box = found.box;
  Object object{found.index,
                found.score,
                labels[found.index],
                {x(box.left), y(box.top), x(box.right), y(box.bottom)},
                {}};
  for (const auto& [at_x, at_y] : found.landmarks)
    object.landmarks.push_back({placement.PictureX(at_x), placement.PictureY(at_y)});
  return object;
}

std::vector<Object> ObjectsIn(const Outputs& outputs, const Placement& placement,
                              const ObjectDetection& detection) {
  std::vector<Found> found = detection.decoder->Decode(outputs, placement, detection.threshold);
  std::erase_if(found, [](const Found& one) {
    const Box& box = one.box;
    return std::isunordered(box.left, box.right) || std::isunordered(box.top, box.bottom);
  });
  if (!detection.decoder->form().suppressed) DropOverlaps(found, detection.nms_threshold);

  std::vector<Object> objects;
  objects.reserve(found.size());
  for (const Found& one : found) objects.push_back(InPicture(one, placement, detection.labels));
  std::ranges::sort(objects, {}, [](const Object& one) {
    return std::tuple(-one.score, one.index, one.box[1], one.box[0]);
  });
  return objects;
}

void WritePictureSize(const Placement& placement, Blob& info) {
  const std::span<float> values = info.mutable_cpu_span();
  const float factor = ResizeFactor(placement);
  std::ranges::fill(values, factor);  // Some forks take one factor for each axis.
  values[0] = static_cast<float>(placement.input.size.height);
  values[1] = static_cast<float>(placement.input.size.width);
}

}  // namespace

void FailToDecode(const Net& net, const std::vector<std::string>& blobs, const std::string& name,
                  const std::string& needs) {
  const bool is_list = IsDetectionList(*net.blob_by_name(blobs[0]));
  const std::string advice = is_list
                                 ? "; it decodes its own boxes, so use settings without a format"
                             : FindProposal(net) ? ""
                                                 : Advice(net, blobs.size() == 1 ? blobs[0] : "");
  throw Error(fmt::format("{} needs {}, but the network gives {}{}", name, needs,
                          NamesWithShapes(net, blobs), advice));
}

ObjectDetection ObjectDetection::For(Net& net, const DetectorOptions& options) {
  CheckOptions(options);
  Recipe recipe = Recipe::For(net, options.preprocessing);
  const int declared = PictureInput(net).num();
  const std::optional<std::size_t> proposal = FindProposal(net);
  if (!proposal) RequireOneInput(net);
  const bool runs_one = TryBatch(net, 1);
  if (!runs_one) TryBatch(net, declared);

  DecoderPointer decoder = ChooseDecoder(net, options, proposal);
  const BoxDecoder::Form& form = decoder->form();
  // Only a DetectionOutput layer is known to number its rows by picture.
  const Layer& writer = *net.layers()[WriterOf(net, form.blobs[0])];
  const bool numbered = IsDetectionOutput(writer);
  int fixed_batch = declared;
  if (runs_one) {
    const auto rows = numbered ? std::vector{writer.bottom_names()[0]} : form.blobs;
    fixed_batch = !proposal && TakesBatches(net, rows) ? 0 : 1;
  }
  Labels labels = Labels::ReadForDetector(Labels::SourceIn(options), form.classes, form.background);
  return {.runner = {std::move(recipe), options.batch_size, fixed_batch,
                     numbered ? BatchRunner::Layout::kDetections : BatchRunner::Layout::kRows},
          .labels = std::move(labels),
          .decoder = std::move(decoder),
          .threshold = options.threshold,
          .nms_threshold = options.decoding.nms_threshold,
          .takes_picture_size = proposal.has_value()};
}

std::vector<std::vector<Object>> ObjectDetection::Detect(Net& net, std::span<const Raster> fitted,
                                                         std::span<const Size> sizes) {
  const std::vector<Placement> placements = runner.recipe().PlacementsOf(fitted, sizes);
  std::vector<std::vector<Object>> objects;
  while (objects.size() < fitted.size()) {
    const std::size_t first = objects.size();
    if (takes_picture_size) WritePictureSize(placements[first], *net.input_blobs()[1]);
    const std::size_t count = std::min<std::size_t>(runner.batch_size(), fitted.size() - first);
    for (const Outputs& outputs :
         runner.Run(net, fitted.subspan(first, count), decoder->form().blobs))
      objects.push_back(ObjectsIn(outputs, placements[objects.size()], *this));
  }
  return objects;
}

std::string ObjectDetection::Describe() const {
  const BoxDecoder::Form& form = decoder->form();
  std::string text = runner.recipe().Describe();
  if (form.suppressed) return text;
  return fmt::format("{}, boxes from {}, NMS threshold {:g}", text, form.name, nms_threshold);
}

}  // namespace infer::vision
