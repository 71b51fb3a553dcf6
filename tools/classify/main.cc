// classify MODEL WEIGHTS IMAGE...: prints the best classes of each picture, the accuracy on a list
// of them, or writes their features. See docs/classify.md.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <filesystem>
#include <iostream>
#include <limits>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "infer/classifier.hpp"
#include "infer/error.hpp"
#include "tools/classify/feature_file.hpp"
#include "tools/classify/picture_list.hpp"
#include "tools/classify/search.hpp"
#include "tools/common/command_line.hpp"
#include "tools/common/output.hpp"
#include "tools/pictures/program.hpp"

namespace classify {
namespace {

namespace fs = std::filesystem;

using pictures::Answer;
using pictures::Arguments;
using pictures::Batch;
using pictures::HasPictureExtension;
using pictures::Json;
using pictures::Picture;
using pictures::Program;
using pictures::Report;
using pictures::Source;

using Ranking = std::vector<infer::Prediction>;

struct Command {
  Arguments arguments;
  int top = 5;
  std::string list;
  std::string root;
  std::string output;
  bool find_preprocessing = false;
};

/// Moves MEAN and LABELS out of `sources`, if the arguments are in Caffe's form.
void TakeCaffeForm(Arguments& arguments) {
  std::vector<std::string>& words = arguments.sources;
  const fs::path first = words[0];
  const bool before_labels = words.size() > 2 && fs::path(words[1]).extension() == ".txt" &&
                             !HasPictureExtension(first) && !pictures::HasVideoExtension(first);
  if (first.extension() != ".binaryproto" && first.extension() != ".npy" && !before_labels) return;

  if (words.size() < 3 || HasPictureExtension(words[1])) {
    throw CLI::ValidationError(
        "Caffe's form is MODEL WEIGHTS MEAN LABELS IMAGE; without labels, "
        "write -mean " +
        words[0]);
  }
  infer::vision::Overrides& given = arguments.given;
  if (!given.labels_file.empty() || !given.mean_file.empty() || !given.mean.empty()) {
    throw CLI::ValidationError("give MEAN and LABELS as arguments or as flags, not both ways");
  }
  given.mean_file = first;
  given.labels_file = words[1];
  words.erase(words.begin(), words.begin() + 2);
}

void Declare(CLI::App& app, Command& command) {
  const CLI::Validator positive = CLI::Range(1, std::numeric_limits<int>::max()).description("");
  Arguments& arguments = command.arguments;
  pictures::DeclareArguments(app, arguments);
  pictures::DeclareFitting(app, arguments);
  app.add_option("--top", command.top, "Print this many classes (default: 5)")
      ->type_name("K")
      ->check(positive);
  app.add_flag("--softmax", arguments.given.softmax,
               "Apply a softmax to turn the scores into probabilities");
  CLI::Option* list =
      app.add_option(
             "--list", command.list,
             "Measure the accuracy on a list of pictures, with a path and a class on each line")
          ->type_name("FILE")
          ->check(infer::cli::NonEmpty)
          ->excludes("IMAGE", "--recursive");
  app.add_option("--root", command.root,
                 "The folder that the list's paths are relative to (default: the list's own)")
      ->type_name("DIR")
      ->needs(list);
  app.add_option("--output", command.output,
                 "Save the blob's values, one row for each picture, and an index file that names "
                 "the pictures")
      ->type_name("FILE.npy")
      ->check([](const std::string& file) -> std::string {
        return fs::path(file).extension() == ".npy" ? "" : "the name must end in .npy";
      })
      ->excludes("--json", "--top", "--calibrate");
  app.add_flag("--find-preprocessing", command.find_preprocessing,
               "Try the common preprocessing settings on the pictures of -list, and print the most "
               "accurate")
      ->needs(list)
      ->excludes("--output", "--calibrate", "--json", "--top", "--preset", "--mean", "--scale",
                 "--rgb", "--bgr", "--resize", "--stretch", "--letterbox", "--own-size",
                 "--interpolation");
  pictures::SetExamples(
      app, {"classify deploy.prototxt net.caffemodel cat.jpg -preset imagenet -labels words.txt",
            "classify deploy.prototxt net.caffemodel photos/ -mean 104,117,123 -json -gpu 0",
            "classify deploy.prototxt net.caffemodel photos/ -blob fc7 -output features.npy",
            "classify deploy.prototxt net.caffemodel -list known.txt -find-preprocessing",
            "classify deploy.prototxt net.caffemodel mean.binaryproto words.txt cat.jpg"});
  app.callback([&command, &arguments] {
    if (command.find_preprocessing) {
      // The shell may have made an empty preprocess.prototxt for the result.
      arguments.no_sidecars = true;
      arguments.given.mean = {0};
      arguments.uses_preprocessing = false;
    }
    if (!command.list.empty()) return;
    if (arguments.sources.empty()) throw CLI::RequiredError("IMAGE or --list");
    TakeCaffeForm(arguments);
  });
}

std::vector<Source> SourcesOf(const Command& command, Program& program) {
  if (command.list.empty()) return program.ListSources();
  program.claims().AddInput(command.list);
  const int classes = program.model().As<infer::Classifier>().num_classes();
  return program.Adopt(
      ReadPictureList(command.list, command.root, classes, command.arguments.given.encoding));
}

// Each of the three jobs returns how many pictures failed.

std::size_t PrintClasses(Program& program, std::span<const Source> sources, int top) {
  return program.ForEach<infer::Classifier>(
      sources, program.FormatFor(sources),
      [&](infer::Classifier& classifier, const Batch& batch) {
        return classifier.ClassifyFitted(batch.fitted, top);
      },
      [&](const Picture&, const Ranking& ranking) {
        Answer answer;
        for (const auto& [index, score, label] : ranking) {
          answer.lines += fmt::format("{:.4f} - \"{}\"\n", score, infer::cli::Printable(label));
          answer.fields["predictions"].push_back(
              {{"index", index}, {"label", label}, {"score", score}});
        }
        return answer;
      });
}

std::size_t PrintAccuracy(Program& program, std::span<const Source> sources, int top, bool json) {
  std::map<int, std::size_t> correct = {{1, 0}, {top, 0}};
  const std::size_t failed = program.ForEach<infer::Classifier>(
      sources, Report::Format::kOnlyErrors,
      [&](infer::Classifier& classifier, const Batch& batch) {
        return classifier.ClassifyFitted(batch.fitted, top);
      },
      [&](const Picture& picture, const Ranking& ranking) {
        const auto hit =
            std::ranges::find(ranking, picture.source.truth, &infer::Prediction::index);
        if (hit == ranking.end() || std::isnan(hit->score)) return Answer();
        for (auto& [k, count] : correct) count += hit - ranking.begin() < k ? 1 : 0;
        return Answer();
      });

  const std::size_t scored = sources.size() - failed;
  Json summary = {{"scored", scored}, {"failed", failed}};
  for (const auto& [k, count] : correct) {
    const double share =
        scored > 0 ? static_cast<double>(count) / static_cast<double>(scored) : NAN;
    summary[fmt::format("top{}", k)] = {{"correct", count}, {"accuracy", share}};
    if (!json && scored > 0) {
      std::cout << fmt::format("top-{} accuracy: {:.4f} ({} of {})\n", k, share, count, scored);
    }
  }
  if (json) {
    std::cout << summary << '\n';
  } else if (failed > 0) {
    std::cout << fmt::format("not counted: {} that failed\n", failed);
  }
  return failed;
}

std::size_t WriteFeatures(Program& program, std::span<Source> sources, const fs::path& output) {
  for (Source& source : sources) {
    if (source.error.empty() && source.name.find_first_of("\r\n") != std::string::npos) {
      source.error = source.name + ": the index cannot hold a name with a line break";
    }
  }
  program.claims().ClaimOutput(output, "-output");
  program.claims().ClaimOutput(FeatureFile::IndexOf(output), "-output");
  FeatureFile file(output);
  const std::size_t failed = program.ForEach<infer::Classifier>(
      sources, Report::Format::kOnlyErrors,
      [&](infer::Classifier& classifier, const Batch& batch) {
        return classifier.ExtractFitted(batch.fitted);
      },
      [&](const Picture& picture, const infer::Features& row) {
        file.Add(picture.name(), row);
        return Answer();
      });
  const std::string outcome = failed < sources.size() ? file.Publish() : "nothing was written";
  infer::cli::Say("classify", outcome);
  return failed;
}

std::size_t Run(const Command& command) {
  const bool calibrates = !command.arguments.calibrate.empty();
  Program program(
      "classify", command.arguments, [&](infer::Net net, const infer::Settings& settings) {
        infer::ClassifierOptions options = settings.classifier;
        options.features_only = !command.output.empty() || (calibrates && command.list.empty());
        return infer::Classifier(std::move(net), options);
      });
  std::vector<Source> sources = SourcesOf(command, program);
  if (calibrates) return program.Calibrate(sources);
  if (command.find_preprocessing)
    return FindPreprocessing(program.model().net(), command.arguments.given.blob, sources);
  if (!command.output.empty()) return WriteFeatures(program, sources, command.output);
  if (command.list.empty()) return PrintClasses(program, sources, command.top);
  return PrintAccuracy(program, sources, command.top, command.arguments.json);
}

}  // namespace
}  // namespace classify

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): only a misdeclared flag.
  CLI::App app("Classifies pictures with a Caffe model.", "classify");
  classify::Command command;
  classify::Declare(app, command);
  return infer::cli::Main(app, argc, argv, [&] { return classify::Run(command) > 0 ? 1 : 0; });
}
