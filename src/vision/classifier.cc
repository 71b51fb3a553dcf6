#include "infer/classifier.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <climits>
#include <cmath>
#include <cstddef>
#include <iterator>
#include <numeric>
#include <set>
#include <tuple>
#include <utility>

#include "infer/error.hpp"
#include "infer/io.hpp"
#include "src/vision/shared/net_form.hpp"
#include "src/vision/preprocessor.hpp"

namespace infer {
namespace {

using Ranking = std::vector<Prediction>;
using Scores = std::vector<float>;

std::vector<std::string> LabelsFor(const ClassifierOptions& options, const vision::NetForm& form) {
  if (options.features_only) return {};
  const bool from_file = !options.labels_file.empty();
  if (from_file && !options.labels.empty()) throw Error("give labels or labels_file, not both");
  std::vector<std::string> labels = from_file ? ReadLabels(options.labels_file) : options.labels;
  if ((from_file || !labels.empty()) && std::cmp_not_equal(labels.size(), form.classes)) {
    throw Error(fmt::format("{} has {} labels, but the network has {} classes (in blob \"{}\")",
                            from_file ? options.labels_file.string() : "the list", labels.size(),
                            form.classes, form.scores));
  }
  return labels;
}

int BatchSizeFor(int requested, const vision::NetForm& form) {
  // Eight ImageNet pictures. Inner blobs grow with the input, so larger ones get smaller batches.
  constexpr int kInputValues = 8 * 227 * 227 * 3;
  constexpr int kMostPictures = 64;
  if (requested < 0) throw Error(fmt::format("batch_size is {}; give 0 or more", requested));
  if (form.fixed_batch > 0) return std::min(form.fixed_batch, requested > 0 ? requested : INT_MAX);
  if (requested > 0) return requested;
  return std::clamp(kInputValues / (form.input[1] * form.input[2] * form.input[3]), 1,
                    kMostPictures);
}

/// The default allows for the rounding of fp32 kernels that are chosen by the batch size.
bool NearlyEqual(const Features& a, const Features& b, float tolerance = 1e-4F) {
  float largest = 0;
  for (const float value : a.values) largest = std::max(largest, std::abs(value));
  return std::ranges::equal(
      a.values, b.values, [&](float x, float y) { return std::abs(x - y) <= tolerance * largest; });
}

/// Calls `run` on one batch of fitted pictures after another, and joins what it returns.
template <class Run>
auto FitInBatches(const Classifier& classifier, std::span<const cv::Mat> pictures, Run run) {
  std::vector<cv::Mat> fitted;
  decltype(run(fitted)) results;
  for (std::size_t i = 0; i < pictures.size(); ++i) {
    try {
      fitted.push_back(classifier.Fit(pictures[i]));
    } catch (const Error& error) {
      if (pictures.size() == 1) throw;
      throw Error(fmt::format("pictures[{}]: {}", i, error.what()));
    }
    if (std::ssize(fitted) == classifier.batch_size() || i + 1 == pictures.size()) {
      std::ranges::move(run(fitted), std::back_inserter(results));
      fitted.clear();
    }
  }
  return results;
}

Ranking Rank(const Scores& scores, int top, const std::vector<std::string>& labels) {
  std::vector<std::size_t> order(scores.size());
  std::iota(order.begin(), order.end(), 0);
  const std::span best = std::span(order).first(std::min<std::size_t>(top, order.size()));
  std::ranges::partial_sort(order, order.begin() + std::ssize(best), {}, [&](std::size_t i) {
    const bool is_nan = std::isnan(scores[i]);
    return std::tuple(is_nan, is_nan ? 0 : -scores[i], i);
  });

  Ranking ranking;
  for (const std::size_t i : best) {
    ranking.push_back({.index = static_cast<int>(i),
                       .score = scores[i],
                       .label = labels.empty() ? std::to_string(i) : labels[i]});
  }
  return ranking;
}

}  // namespace

// A nested class would otherwise be exported along with Classifier.
struct __attribute__((visibility("hidden"))) Classifier::State {
  /// One Forward. Spare rows of a fixed batch repeat the last picture. Returns nothing if `name`
  /// has no row for each picture, but could be had from one picture at a time.
  std::vector<Features> Forward(std::span<const cv::Mat> fitted, const std::string& name);

  /// As Forward, but makes sure that no picture changes another's values, as it does through a
  /// BatchNorm without global statistics. Shapes cannot show that, so the first batch of differing
  /// pictures is tested against one of them alone.
  std::vector<Features> RunBatch(std::span<const cv::Mat> fitted, const std::string& name);

  /// Whether `found`, which the last of `fitted` gave in that batch, is what it gives alone.
  bool IsOwnResult(const Features& found, std::span<const cv::Mat> fitted, const std::string& name);

  Net net;
  vision::NetForm form;
  vision::Preprocessor preprocessor;
  std::vector<std::string> labels;
  int batch_size;

  /// The blobs whose rows have proved independent of each other.
  std::set<std::string> independent{};
};

std::vector<Features> Classifier::State::Forward(std::span<const cv::Mat> fitted,
                                                 const std::string& name) {
  const Blob& blob = *net.blob_by_name(name);
  const int rows = std::max(form.fixed_batch, static_cast<int>(fitted.size()));
  net.input_blobs()[0]->Reshape(rows, form.input[1], form.input[2], form.input[3]);
  std::vector<cv::Mat> batch(fitted.begin(), fitted.end());
  batch.resize(rows, fitted.back());
  preprocessor.Write(batch, net);
  net.Forward();

  const bool has_rows = vision::HasRows(blob, rows);
  if (!has_rows && form.fixed_batch > 1) {
    throw Error(fmt::format("blob \"{}\" has the shape {}, not a row for each of {} pictures", name,
                            blob.shape_string(), rows));
  }
  if (!has_rows && rows > 1) return {};

  const Shape shape(blob.shape().begin() + (has_rows ? 1 : 0), blob.shape().end());
  const std::span<const float> values = blob.cpu_span();
  const std::size_t length = values.size() / rows;
  std::vector<Features> features;
  features.reserve(fitted.size());
  for (std::size_t row = 0; row < fitted.size(); ++row) {
    const std::span<const float> share = values.subspan(row * length, length);
    features.push_back({shape, {share.begin(), share.end()}});
  }
  return features;
}

bool Classifier::State::IsOwnResult(const Features& found, std::span<const cv::Mat> fitted,
                                    const std::string& name) {
  const Features alone = Forward(fitted.last(1), name)[0];
  if (NearlyEqual(found, alone)) return true;
  // In tf32, fp16 and int8, the rounding of another batch size differs by far more. A batch of the
  // same size, with only this picture in it, rounds alike.
  constexpr float kReducedPrecision = 5e-2F;
  return NearlyEqual(found, alone, kReducedPrecision) &&
         NearlyEqual(found, Forward(std::vector(fitted.size(), fitted.back()), name).back());
}

std::vector<Features> Classifier::State::RunBatch(std::span<const cv::Mat> fitted,
                                                  const std::string& name) {
  std::vector<Features> features = Forward(fitted, name);
  if (!features.empty()) {
    if (fitted.size() == 1 || independent.contains(name)) return features;
    if (IsOwnResult(features.back(), fitted, name)) {
      if (!NearlyEqual(features.front(), features.back())) independent.insert(name);
      return features;
    }
  }
  batch_size = 1;
  features.resize(fitted.size());
  for (std::size_t i = 0; i < fitted.size(); ++i) {
    features[i] = std::move(Forward(fitted.subspan(i, 1), name)[0]);
  }
  return features;
}

Classifier::Classifier(Net net, const ClassifierOptions& options) {
  const vision::NetForm form = vision::FindForm(net, options);
  vision::Preprocessor preprocessor(options.preprocessing, net.input_transform(),
                                    *net.input_blobs()[0]);
  state_ = std::make_unique<State>(State{std::move(net), form, std::move(preprocessor),
                                         LabelsFor(options, form),
                                         BatchSizeFor(options.batch_size, form)});
}

Classifier::Classifier(std::unique_ptr<State> state) : state_(std::move(state)) {}
Classifier::Classifier(Classifier&& other) noexcept = default;
Classifier& Classifier::operator=(Classifier&& other) noexcept = default;
Classifier::~Classifier() = default;

Classifier Classifier::Clone() const {
  const State& own = *state_;
  return Classifier(std::make_unique<State>(State{own.net.Clone(), own.form, own.preprocessor,
                                                  own.labels, own.batch_size, own.independent}));
}

Ranking Classifier::Classify(const cv::Mat& picture, int top) {
  return std::move(ClassifyBatch({&picture, 1}, top)[0]);
}

std::vector<Ranking> Classifier::ClassifyBatch(std::span<const cv::Mat> pictures, int top) {
  return FitInBatches(*this, pictures,
                      [&](const auto& fitted) { return ClassifyFitted(fitted, top); });
}

cv::Mat Classifier::Fit(const cv::Mat& picture) const { return state_->preprocessor.Fit(picture); }

std::vector<Ranking> Classifier::ClassifyFitted(std::span<const cv::Mat> fitted, int top) {
  if (top < 1) throw Error(fmt::format("top is {}; ask for at least 1 class", top));
  const vision::NetForm& form = state_->form;
  if (form.classes == 0) throw Error("features_only is set, so there are no classes; use Extract");
  std::vector<Ranking> rankings;
  for (const Features& scores : ExtractFitted(fitted)) {
    if (std::ssize(scores.values) != form.classes) {
      throw Error(fmt::format("blob \"{}\" has {} scores for a picture, not {}", form.scores,
                              scores.values.size(), form.classes));
    }
    rankings.push_back(Rank(scores.values, top, state_->labels));
  }
  return rankings;
}

std::vector<Features> Classifier::Extract(std::span<const cv::Mat> pictures,
                                          std::string_view blob) {
  return FitInBatches(*this, pictures,
                      [&](const auto& fitted) { return ExtractFitted(fitted, blob); });
}

std::vector<Features> Classifier::ExtractFitted(std::span<const cv::Mat> fitted,
                                                std::string_view blob) {
  const std::string name(blob.empty() ? state_->form.scores : blob);
  std::vector<Features> features;
  while (!fitted.empty()) {
    const std::size_t count = std::min<std::size_t>(batch_size(), fitted.size());
    std::ranges::move(state_->RunBatch(fitted.first(count), name), std::back_inserter(features));
    fitted = fitted.subspan(count);
  }
  return features;
}

cv::Rect2d Classifier::FitRegion(cv::Size picture) const {
  return state_->preprocessor.FitRegion(picture);
}

std::string Classifier::Describe() const {
  const vision::NetForm& form = state_->form;
  const std::string scores =
      form.judge.empty()
          ? ""
          : fmt::format(R"(, scores from "{}" (read by layer "{}"))", form.scores, form.judge);
  return fmt::format("{}{}, on {}", state_->preprocessor.Describe(), scores, net().device().name());
}

int Classifier::num_classes() const { return state_->form.classes; }
int Classifier::batch_size() const { return state_->batch_size; }
Net& Classifier::net() { return state_->net; }
const Net& Classifier::net() const { return state_->net; }

}  // namespace infer
