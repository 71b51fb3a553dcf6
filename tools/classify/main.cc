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
#include "tools/classify/common/program.hpp"
#include "tools/classify/feature_file.hpp"
#include "tools/classify/picture_list.hpp"
#include "tools/common/command_line.hpp"
#include "tools/common/output.hpp"

namespace classify {
namespace {

namespace fs = std::filesystem;

using Ranking = std::vector<infer::Prediction>;

struct Command {
  Arguments arguments;
  int top = 5;
  std::string list;
  std::string root;
  std::string output;
};

/// Moves MEAN and LABELS out of `pictures`, if the arguments are in Caffe's form.
void TakeCaffeForm(Arguments& arguments) {
  std::vector<std::string>& words = arguments.pictures;
  const fs::path first = words[0];
  const bool before_labels =
      words.size() > 2 && fs::path(words[1]).extension() == ".txt" && !HasPictureExtension(first);
  if (first.extension() != ".binaryproto" && first.extension() != ".npy" && !before_labels) return;

  if (words.size() < 3 || HasPictureExtension(words[1])) {
    throw CLI::ValidationError(
        "Caffe's form is MODEL WEIGHTS MEAN LABELS IMAGE; without labels, "
        "write -mean " +
        words[0]);
  }
  infer::ClassifierOptions& given = arguments.given;
  if (!given.labels_file.empty() || !given.preprocessing.mean_file.empty() ||
      !given.preprocessing.mean.empty()) {
    throw CLI::ValidationError("give MEAN and LABELS as arguments or as flags, not both ways");
  }
  given.preprocessing.mean_file = first;
  given.labels_file = words[1];
  words.erase(words.begin(), words.begin() + 2);
}

void Declare(CLI::App& app, Command& command) {
  const CLI::Validator positive = CLI::Range(1, std::numeric_limits<int>::max()).description("");
  Arguments& arguments = command.arguments;
  DeclareArguments(app, arguments);
  app.add_option("--top", command.top, "Print this many classes (default: 5)")
      ->type_name("K")
      ->check(positive);
  app.add_option("--batch", arguments.given.batch_size, "Run at most this many pictures at once")
      ->type_name("N")
      ->check(positive);
  CLI::Option* list =
      app.add_option("--list", command.list, "Print the accuracy on these 'path class' lines")
          ->type_name("FILE")
          ->check(infer::cli::NonEmpty)
          ->excludes("IMAGE", "--recursive");
  app.add_option("--root", command.root, "Where the list's paths start (default: its folder)")
      ->type_name("DIR")
      ->needs(list);
  app.add_option("--output", command.output, "Write the blob, a row for each picture, and an index")
      ->type_name("FILE.npy")
      ->check([](const std::string& file) -> std::string {
        return fs::path(file).extension() == ".npy" ? "" : "the name must end in .npy";
      })
      ->excludes("--json", "--top", "--calibrate");
  app.footer(
      app.get_footer() +
      "\n\nExamples:\n"
      "  classify deploy.prototxt net.caffemodel cat.jpg -mean 104,117,123 -labels words.txt\n"
      "  classify deploy.prototxt net.caffemodel photos/ -json -gpu 0\n"
      "  classify deploy.prototxt net.caffemodel photos/ -blob fc7 -output features.npy\n"
      "  classify deploy.prototxt net.caffemodel mean.binaryproto words.txt cat.jpg");
  app.callback([&command, &arguments] {
    arguments.given.features_only =
        !command.output.empty() || (!arguments.calibrate.empty() && command.list.empty());
    if (!command.list.empty()) return;
    if (arguments.pictures.empty()) throw CLI::RequiredError("IMAGE or --list");
    TakeCaffeForm(arguments);
  });
}

/// One for each class, or none.
std::vector<std::string> LabelsOf(const Program& program) {
  std::vector<std::string> labels = program.ReadLabels();
  const int classes = program.classifier().num_classes();
  if (labels.empty() || std::ssize(labels) == classes) return labels;
  throw infer::Error(program.LabelMismatch(labels.size(), classes));
}

std::vector<Source> SourcesOf(const Command& command, const Program& program) {
  const Arguments& arguments = command.arguments;
  PictureList list = command.list.empty()
                         ? ListPictures(arguments.pictures, arguments.recursive)
                         : ReadPictureList(command.list, command.root,
                                           program.classifier().num_classes(), arguments.encoding);
  for (const std::string& warning : list.warnings) program.Warn(warning);
  return std::move(list.sources);
}

// Each of the three jobs returns how many pictures failed.

std::size_t PrintClasses(Program& program, std::span<const Source> sources, int top,
                         std::span<const std::string> labels) {
  return program.ForEach(
      sources, program.FormatFor(sources),
      [&](infer::Classifier& classifier, const auto& fitted) {
        return classifier.ClassifyFitted(fitted, top);
      },
      [&](const Picture&, const Ranking& ranking) {
        Answer answer;
        for (const auto& [index, score, number] : ranking) {
          const std::string& label = labels.empty() ? number : labels[index];
          answer.lines += fmt::format("{:.4f} - \"{}\"\n", score, infer::cli::Printable(label));
          answer.fields["predictions"].push_back(
              {{"index", index}, {"label", label}, {"score", score}});
        }
        return answer;
      });
}

std::size_t PrintAccuracy(Program& program, std::span<const Source> sources, int top, bool json) {
  std::map<int, std::size_t> correct = {{1, 0}, {top, 0}};
  const std::size_t failed = program.ForEach(
      sources, Report::Format::kOnlyErrors,
      [&](infer::Classifier& classifier, const auto& fitted) {
        return classifier.ClassifyFitted(fitted, top);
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
  FeatureFile file(output);
  const std::size_t failed = program.ForEach(
      sources, Report::Format::kOnlyErrors,
      [&](infer::Classifier& classifier, const auto& fitted) {
        return classifier.ExtractFitted(fitted);
      },
      [&](const Picture& picture, const infer::Features& row) {
        file.Add(picture.source.name, row);
        return Answer();
      });
  const std::string outcome = failed < sources.size() ? file.Publish() : "nothing was written";
  infer::cli::Say("classify", outcome);
  return failed;
}

std::size_t Run(const Command& command) {
  Program program("classify", command.arguments);
  const auto labels =
      command.arguments.given.features_only ? std::vector<std::string>() : LabelsOf(program);
  std::vector<Source> sources = SourcesOf(command, program);
  if (!command.arguments.calibrate.empty()) return program.Calibrate(sources);
  if (!command.output.empty()) return WriteFeatures(program, sources, command.output);
  if (command.list.empty()) return PrintClasses(program, sources, command.top, labels);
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
