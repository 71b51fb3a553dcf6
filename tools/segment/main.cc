// segment MODEL WEIGHTS IMAGE...: gives each pixel a class. See docs/segment.md.

#include <fmt/format.h>

#include <cstddef>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "tools/common/command_line.hpp"
#include "tools/common/output.hpp"
#include "tools/pictures/program.hpp"
#include "tools/segment/overlay.hpp"

namespace segment {
namespace {

struct Command {
  pictures::Arguments arguments;
  std::string output;
  std::string draw;
};

void Declare(CLI::App& app, Command& command) {
  pictures::DeclareArguments(app, command.arguments);
  pictures::DeclareFitting(app, command.arguments);
  app.get_option("IMAGE")->required();
  pictures::AddNumberFlag(
      app, "--threshold", command.arguments.given.threshold, -1e30F, 1e30F,
      "If the output has one channel, pixels from this value up are class 1 (default: 0.5)");
  pictures::AddOutputFlag(app, "--output", command.output,
                          "Save a greyscale PNG whose pixel values are the classes");
  pictures::AddOutputFlag(app, "--draw", command.draw,
                          "Save the picture with the classes overlaid in colour");
  pictures::SetExamples(
      app, {"segment deploy.prototxt fcn.caffemodel street.jpg -mean 104,117,123 -draw overlay.png",
            "segment deploy.prototxt fcn.caffemodel photos/ -own-size -output maps/ -json"});
}

pictures::Answer AnswerFor(const infer::Segmentation& result, std::span<const std::string> labels) {
  pictures::Answer answer;
  answer.fields = {{"width", result.classes.cols},
                   {"height", result.classes.rows},
                   {"classes", pictures::Json::array()}};
  for (const int index : ClassesBySize(result)) {
    const double share = result.shares[index];
    answer.lines += fmt::format("{:.4f} - \"{}\"\n", share, infer::cli::Printable(labels[index]));
    answer.fields["classes"].push_back(
        {{"index", index}, {"label", labels[index]}, {"share", share}});
  }
  return answer;
}

/// In 8 bits where those will do. What the network has not seen is then 255.
cv::Mat MapOf(const infer::Segmentation& result) {
  if (result.shares.size() > 255) return result.classes;
  cv::Mat narrow;
  result.classes.convertTo(narrow, CV_8U);
  return narrow;
}

std::size_t Run(const Command& command) {
  pictures::Program program("segment", command.arguments,
                            [](infer::Net net, const infer::Settings& settings) {
                              return infer::Segmenter(std::move(net), settings.segmenter);
                            });
  const std::vector<pictures::Source> sources = program.ListSources();
  if (!command.arguments.calibrate.empty()) return program.Calibrate(sources);
  const auto maps = program.PlaceOutputs("-output", command.output, sources, /*lossless=*/true);
  const auto drawings = program.PlaceOutputs("-draw", command.draw, sources);
  program.KeepWholePictures();  // The maps are as large, so their batches have to be small too.
  const std::vector<std::string> labels = program.model().As<infer::Segmenter>().labels();

  return program.ForEach<infer::Segmenter>(
      sources, program.FormatFor(sources),
      [](infer::Segmenter& segmenter, const pictures::Batch& batch) {
        return segmenter.SegmentFitted(batch.fitted, batch.sizes);
      },
      [&](const pictures::Picture& picture, const infer::Segmentation& result) {
        pictures::Answer answer = AnswerFor(result, labels);
        if (maps) maps->Write(picture, MapOf(result), answer);
        if (drawings) {
          cv::Mat canvas = picture.whole;
          DrawOverlay(canvas, result, labels);
          drawings->Write(picture, canvas, answer);
        }
        return answer;
      });
}

}  // namespace
}  // namespace segment

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): only a misdeclared flag.
  CLI::App app("Gives each pixel of a picture a class, with a Caffe model.", "segment");
  segment::Command command;
  segment::Declare(app, command);
  return infer::cli::Main(app, argc, argv, [&] { return segment::Run(command) > 0 ? 1 : 0; });
}
