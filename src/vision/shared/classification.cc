#include "src/vision/shared/classification.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <tuple>
#include <utility>

#include "src/vision/shared/advice.hpp"
#include "src/vision/shared/net_form.hpp"

namespace infer::vision {
namespace {

/// The last layer that holds scores against the label, or null.
const Layer* FindJudge(const Net& net) {
  const Layer* judge = nullptr;
  for (const Layer* layer : net.layers()) {
    if (layer->type() == "SoftmaxWithLoss" || layer->type() == "Accuracy") judge = layer;
  }
  return judge;
}

/// A DetectionOutput's one empty row would otherwise pass for seven scores.
void RejectDetector(const Net& net, const std::string& blob) {
  for (const std::string& name : ResultBlobs(net, blob)) {
    const Layer& layer = *net.layers()[WriterOf(net, name)];
    if (!IsDetectionOutput(layer)) continue;
    throw Error(fmt::format(
        R"(this is a detector, whose layer "{}" ({}) gives boxes; use the program `detect`)",
        layer.name(), layer.type()));
  }
}

/// All classes lie along one axis, unless this is a map or a list of boxes.
int CountClasses(const Net& net, const std::string& name, int fixed_batch) {
  const Blob& scores = *net.blob_by_name(name);
  if (scores.count() > 0 && IsOneList(scores, fixed_batch > 1 ? 1 : 0))
    return scores.count() / std::max(fixed_batch, 1);
  throw Error(fmt::format(R"(blob "{}" has the shape {}, which is not a score for each class{})",
                          name, scores.shape_string(), Advice(net, name)));
}

void ApplySoftmax(std::vector<float>& scores) {
  const float best = std::ranges::max(scores);
  double sum = 0;
  for (float& score : scores) sum += score = std::exp(score - best);
  for (float& score : scores) score = static_cast<float>(score / sum);
}

std::vector<Prediction> Rank(const std::vector<float>& scores, int top, const Labels& labels) {
  std::vector<int> order(scores.size());
  std::iota(order.begin(), order.end(), 0);
  const std::span best = std::span(order).first(std::min<std::size_t>(top, order.size()));
  std::ranges::partial_sort(order, order.begin() + std::ssize(best), {}, [&](int i) {
    const bool is_nan = std::isnan(scores[i]);
    return std::tuple(is_nan, is_nan ? 0 : -scores[i], i);
  });

  std::vector<Prediction> ranking;
  for (const int i : best) ranking.push_back({.index = i, .score = scores[i], .label = labels[i]});
  return ranking;
}

}  // namespace

Classification Classification::For(Net& net, const ClassifierOptions& options) {
  const int declared = PictureInput(net).num();
  if (!options.features_only) RejectDetector(net, options.blob);
  RequireOneInput(net);
  const Layer* judge = options.blob.empty() ? FindJudge(net) : nullptr;
  const std::string scores = judge != nullptr ? BeforeSplit(net, judge->bottom_names()[0])
                                              : OnlyResultBlob(net, options.blob);
  const int fixed_batch = FindFixedBatch(net, declared, scores);
  const int classes = options.features_only ? 0 : CountClasses(net, scores, fixed_batch);
  return {.runner = {Recipe::For(net, options.preprocessing), options.batch_size, fixed_batch},
          .labels = classes > 0 ? Labels::Read(Labels::SourceIn(options), classes) : Labels(),
          .scores = scores,
          .judge = judge != nullptr ? judge->name() : "",
          .softmax = options.softmax && classes > 0 &&
                     net.layers()[WriterOf(net, scores)]->type() != "Softmax"};
}

std::vector<std::vector<Prediction>> Classification::Classify(Net& net,
                                                              std::span<const Raster> fitted,
                                                              int top) {
  if (top < 1) throw Error(fmt::format("top is {}; ask for at least 1 class", top));
  const std::size_t classes = labels.names.size();
  if (classes == 0) throw Error("features_only is set, so there are no classes; use Extract");
  std::vector<std::vector<Prediction>> rankings;
  for (Features& row : Extract(net, fitted, scores)) {
    if (row.values.size() != classes) {
      throw PictureSizeError(fmt::format("blob \"{}\" has {} scores for a picture, not {}", scores,
                                         row.values.size(), classes));
    }
    if (softmax) ApplySoftmax(row.values);
    rankings.push_back(Rank(row.values, top, labels));
  }
  return rankings;
}

std::vector<Features> Classification::Extract(Net& net, std::span<const Raster> fitted,
                                              const std::string& blob) {
  std::vector<Features> features;
  for (Outputs& outputs : runner.Run(net, fitted, {blob.empty() ? scores : blob}))
    features.push_back(std::move(outputs[0]));
  return features;
}

std::string Classification::Describe() const {
  std::string text = runner.recipe().Describe();
  if (!judge.empty())
    text += fmt::format(R"(, scores from "{}" (read by layer "{}"))", scores, judge);
  return softmax ? text + ", softmax" : text;
}

}  // namespace infer::vision
