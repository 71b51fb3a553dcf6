#include "tools/classify/search.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <iostream>
#include <tuple>
#include <utility>
#include <vector>

#include "infer/classifier.hpp"
#include "infer/error.hpp"
#include "src/core/joined.hpp"
#include "tools/common/output.hpp"

namespace classify {
namespace {

using infer::Preprocessing;

/// The pictures that could be read, fitted in one way.
struct Crop {
  Preprocessing settings;
  std::vector<cv::Mat> fitted{};
};

struct Trial {
  Preprocessing settings;
  int correct = 0;

  /// The mean of the negative logarithm of the right class's probability.
  double loss = 0;

  /// Of equals, the one that was tried first is the plainest.
  std::size_t number = 0;
};

std::vector<Crop> UsualCrops(const infer::Net& net) {
  const int height = net.input_blobs()[0]->height();
  const int width = net.input_blobs()[0]->width();
  const int side = std::max(height, width);
  // With no resize at all, a data layer's crop would be taken over.
  const std::vector<int> stretch =
      net.input_transform().has("crop_size") ? std::vector{height, width} : std::vector<int>();
  return {{{.resize = stretch}},
          {{.resize = stretch, .interpolation = infer::Interpolation::kArea}},
          {{.resize = {side}}},
          {{.resize = {side == 227 ? 256 : side * 8 / 7}}}};
}

/// Fits each picture in all ways, and returns the classes of those that could be read.
std::vector<int> Load(std::span<const pictures::Source> sources, const infer::Net& net,
                      std::vector<Crop>& crops) {
  std::vector<infer::Preprocessor> preprocessors;
  for (Crop& crop : crops) {
    crop.settings.mean = {0};
    preprocessors.emplace_back(net, crop.settings);
  }
  std::vector<int> truths;
  for (const pictures::Source& source : sources) {
    try {
      const cv::Mat picture = infer::ReadPicture(source.name);
      for (std::size_t i = 0; i < crops.size(); ++i)
        crops[i].fitted.push_back(preprocessors[i].Fit(picture));
      truths.push_back(source.truth);
    } catch (const infer::PictureSizeError& error) {
      infer::cli::Say("classify", source.name + ": " + error.what());
    } catch (const infer::Error& error) {
      infer::cli::Say("classify", error.what());
    }
    for (Crop& crop : crops) crop.fitted.resize(truths.size());
  }
  return truths;
}

/// Pictures that have the input's size already come out of several crops alike.
void DropRepeats(std::vector<Crop>& crops) {
  const auto same = [](const cv::Mat& a, const cv::Mat& b) {
    return cv::norm(a, b, cv::NORM_INF) == 0;
  };
  std::vector<Crop> distinct;
  for (Crop& crop : crops) {
    const auto repeats = [&](const Crop& other) {
      return std::ranges::equal(crop.fitted, other.fitted, same);
    };
    if (std::ranges::none_of(distinct, repeats)) distinct.push_back(std::move(crop));
  }
  crops = std::move(distinct);
}

/// Means and scales in BGR order. The last few stand for those of an unknown training set.
std::vector<Preprocessing> UsualValues(std::span<const cv::Mat> fitted) {
  constexpr float kUnit = 0.00392157F;
  std::vector<Preprocessing> usual = {{.mean = {0}, .scale = {1}},
                                      {.mean = {0}, .scale = {kUnit}},
                                      {.mean = {127.5F}, .scale = {1}},
                                      {.mean = {127.5F}, .scale = {kUnit}},
                                      {.mean = {127.5F}, .scale = {0.00784314F}}};
  if (fitted[0].channels() == 3) {
    usual.insert(usual.end(), {{.mean = {104, 117, 123}, .scale = {1}},
                               {.mean = {103.94F, 116.78F, 123.68F}, .scale = {0.017F}},
                               {.mean = {103.53F, 116.28F, 123.675F},
                                .scale = {0.0174292F, 0.017507F, 0.0171248F}}});
  }
  cv::Mat all;
  for (const cv::Mat& picture : fitted) all.push_back(picture);
  const cv::Scalar by_channel = cv::mean(all);
  std::vector<float> mean;
  mean.reserve(all.channels());
  for (int c = 0; c < all.channels(); ++c)
    mean.push_back(static_cast<float>(std::round(by_channel[c])));
  cv::Scalar overall;
  cv::Scalar deviation;
  cv::meanStdDev(all.reshape(1), overall, deviation);
  const auto standard = static_cast<float>(std::round(1e4 / std::max(deviation[0], 1.0)) / 1e4);
  for (const float scale : {1.0F, kUnit, standard})
    usual.push_back({.mean = mean, .scale = {scale}});
  return usual;
}

std::vector<Preprocessing> CandidatesFor(const Crop& crop) {
  std::vector<Preprocessing> candidates;
  for (const Preprocessing& values : UsualValues(crop.fitted)) {
    Preprocessing settings = crop.settings;
    settings.mean = values.mean;
    settings.scale = values.scale;
    candidates.push_back(settings);
    if (crop.fitted[0].channels() == 1) continue;
    settings.channel_order = infer::ChannelOrder::kRgb;
    std::ranges::reverse(settings.mean);
    std::ranges::reverse(settings.scale);
    candidates.push_back(settings);
  }
  return candidates;
}

Trial Try(const infer::Net& net, const std::string& blob, const Preprocessing& settings,
          std::span<const cv::Mat> fitted, std::span<const int> truths) {
  constexpr float kLeastProbability = 1e-12F;
  infer::Classifier classifier(net.Clone(),
                               {.preprocessing = settings, .blob = blob, .softmax = true});
  Trial trial{settings};
  for (std::size_t first = 0; first < fitted.size();) {
    const auto batch = fitted.subspan(
        first, std::min<std::size_t>(classifier.batch_size(), fitted.size() - first));
    for (const auto& ranking : classifier.ClassifyFitted(batch, classifier.num_classes())) {
      const auto right = std::ranges::find(ranking, truths[first++], &infer::Prediction::index);
      if (right == ranking.begin() && !std::isnan(right->score)) ++trial.correct;
      trial.loss -= std::log(std::fmax(right->score, kLeastProbability));
    }
  }
  trial.loss /= static_cast<double>(fitted.size());
  return trial;
}

/// The fields of a settings file.
std::vector<std::string> FieldsOf(const Preprocessing& settings) {
  std::vector<std::string> fields;
  const auto add = [&](const char* name, const auto& values) {
    if (values.size() == 1) fields.push_back(fmt::format("{}: {}", name, values[0]));
    if (values.size() > 1)
      fields.push_back(fmt::format("{}: [{}]", name, infer::internal::Joined(values)));
  };
  if (settings.channel_order == infer::ChannelOrder::kRgb)
    fields.emplace_back("channel_order: RGB");
  add("mean", settings.mean);
  add("scale", settings.scale);
  add("resize", settings.resize);
  if (settings.interpolation == infer::Interpolation::kArea)
    fields.emplace_back("interpolation: AREA");
  return fields;
}

void Print(std::span<const Trial> trials, std::size_t pictures) {
  std::cout << fmt::format(
      "# The best of {} settings on {} pictures. All of them, best first:\n#\n"
      "# top-1   loss\n",
      trials.size(), pictures);
  for (const Trial& trial : trials) {
    std::cout << fmt::format("# {:.3f} {:6.3f}  {}\n",
                             trial.correct / static_cast<double>(pictures), trial.loss,
                             fmt::join(FieldsOf(trial.settings), "  "));
  }
  std::cout << fmt::format("\nversion: 2\n{}\n", fmt::join(FieldsOf(trials[0].settings), "\n"));
}

}  // namespace

std::size_t FindPreprocessing(const infer::Net& net, const std::string& blob,
                              std::span<const pictures::Source> sources) {
  std::vector<Crop> crops = UsualCrops(net);
  const std::vector<int> truths = Load(sources, net, crops);
  if (truths.empty()) throw infer::Error("no picture of the list could be read");
  DropRepeats(crops);

  const bool on_terminal = isatty(STDERR_FILENO) != 0;
  std::vector<Trial> trials;
  for (const Crop& crop : crops) {
    const std::vector<Preprocessing> candidates = CandidatesFor(crop);
    for (const Preprocessing& settings : candidates) {
      if (on_terminal)
        std::cerr << fmt::format("\r{}/{}", trials.size(), crops.size() * candidates.size());
      trials.push_back(Try(net, blob, settings, crop.fitted, truths));
      trials.back().number = trials.size();
    }
  }
  if (on_terminal) std::cerr << "\r\x1B[K";

  std::ranges::sort(trials, {}, [](const Trial& trial) {
    return std::tuple(-trial.correct, trial.loss, trial.number);
  });
  Print(trials, truths.size());
  if (2.0 * trials[0].correct < static_cast<double>(truths.size())) {
    infer::cli::Say("classify",
                    "warning: even the best gets less than half right; do the list's classes count "
                    "from 0, and in the network's order?");
  }
  return sources.size() - truths.size();
}

}  // namespace classify
