// detect MODEL WEIGHTS IMAGE...: prints what an SSD-style detector finds. See docs/detect.md.

#include <fmt/format.h>

#include <cstddef>
#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "tools/classify/common/program.hpp"
#include "tools/common/command_line.hpp"
#include "tools/common/output.hpp"
#include "tools/detect/detections.hpp"
#include "tools/detect/drawing.hpp"
#include "tools/detect/labels.hpp"

namespace detect {
namespace {

struct Command {
  classify::Arguments arguments;
  float threshold = 0.5F;
  std::string draw;
};

void Declare(CLI::App& app, Command& command) {
  classify::DeclareArguments(app, command.arguments);
  app.get_option("IMAGE")->required();
  app.add_option("--threshold", command.threshold, "The lowest score to show (default: 0.5)")
      ->type_name("T");
  app.add_option("--draw", command.draw, "Write the picture with its boxes; for several, a folder")
      ->type_name("FILE|DIR")
      ->check(infer::cli::NonEmpty)
      ->excludes("--calibrate");
  app.footer(
      app.get_footer() +
      "\n\nExamples:\n"
      "  detect deploy.prototxt ssd.caffemodel street.jpg -mean 104,117,123 -draw boxes.png\n"
      "  detect deploy.prototxt ssd.caffemodel photos/ -labels labelmap.prototxt -json");
  app.callback([&command] {
    if (command.threshold >= 0 && command.threshold <= 1) return;
    throw CLI::ValidationError("--threshold", "expected a number from 0 to 1");
  });
  command.arguments.given.features_only = true;
  // The boxes of a batch would come in one list, not in a row for each picture.
  command.arguments.given.batch_size = 1;
}

classify::Answer AnswerFor(std::span<const Detection> found, cv::Size size) {
  classify::Answer answer;
  answer.fields = {
      {"width", size.width}, {"height", size.height}, {"detections", classify::Json::array()}};
  for (const auto& [index, label, score, box] : found) {
    answer.lines += fmt::format("{:.4f} - \"{}\" {} {} {} {}\n", score,
                                infer::cli::Printable(label), box.x, box.y, box.br().x, box.br().y);
    answer.fields["detections"].push_back({{"index", index},
                                           {"label", label},
                                           {"score", score},
                                           {"box", {box.x, box.y, box.br().x, box.br().y}}});
  }
  return answer;
}

int Run(const Command& command) {
  classify::Program program("detect", command.arguments);
  const infer::Classifier& network = program.classifier();
  const Labels labels = ReadLabels(program, command.arguments);

  const std::vector<std::string>& named = command.arguments.pictures;
  const auto [sources, warnings] = classify::ListPictures(named, command.arguments.recursive);
  for (const std::string& warning : warnings) program.Warn(warning);
  if (!command.arguments.calibrate.empty()) return program.Calibrate(sources) > 0 ? 1 : 0;
  std::map<std::string, std::filesystem::path> drawings;
  if (!command.draw.empty()) {
    drawings = PlaceDrawings(command.draw, sources, classify::IsOneFile(named, sources));
  }

  const std::size_t failed = program.ForEach(
      sources, program.FormatFor(sources),
      [](infer::Classifier& classifier, const auto& fitted) {
        return classifier.ExtractFitted(fitted);
      },
      [&](const classify::Picture& picture, const infer::Features& output) {
        const std::vector<Detection> found = ReadDetections(
            output, command.threshold, labels, network.FitRegion(picture.size), picture.size);
        classify::Answer answer = AnswerFor(found, picture.size);
        try {
          if (!drawings.empty()) Draw(picture.source.name, found, drawings.at(picture.source.name));
        } catch (const infer::Error& error) {
          answer.error = error.what();
        }
        return answer;
      });
  return failed > 0 ? 1 : 0;
}

}  // namespace
}  // namespace detect

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): only a misdeclared flag.
  CLI::App app("Finds objects in pictures with an SSD-style Caffe model.", "detect");
  detect::Command command;
  detect::Declare(app, command);
  return infer::cli::Main(app, argc, argv, [&] { return detect::Run(command); });
}
