// transform MODEL WEIGHTS IMAGE... -output FILE|DIR: writes a network's output as a picture. See
// docs/transform.md.

#include <fmt/format.h>

#include <cstddef>
#include <limits>
#include <string>
#include <utility>
#include <vector>

#include "tools/common/command_line.hpp"
#include "tools/common/output.hpp"
#include "tools/pictures/program.hpp"

namespace transform {
namespace {

struct Command {
  pictures::Arguments arguments;
  std::string output;
};

void Declare(CLI::App& app, Command& command) {
  infer::vision::Overrides& given = command.arguments.given;
  command.arguments.uses_labels = false;
  pictures::DeclareArguments(app, command.arguments);
  app.get_option("IMAGE")->required();
  pictures::AddOutputFlag(app, "--output", command.output, "Save the resulting picture here");
  pictures::AddNumberFlag(app, "--upscale", given.upscale, 0, 64,
                          "Enlarge the picture before the network runs, so that the result is X "
                          "times as wide as the original");
  app.add_flag(
      "--grey", given.grey,
      "If the network has one channel, save its grey output without restoring the colours");
  app.add_option("--tile", given.tile,
                 "Process the picture in tiles of N by N pixels, or whole if N is 0")
      ->type_name("N")
      ->check(CLI::Range(0, std::numeric_limits<int>::max()).description(""));
  pictures::SetExamples(
      app,
      {"transform deploy.prototxt waifu2x.caffemodel small.png -preset waifu2x -output big.png",
       "transform deploy.prototxt vdsr.caffemodel photos/ -preset vdsr -upscale 3 -output big/"});
  app.callback([&command] {
    if (command.output.empty() && command.arguments.calibrate.empty())
      throw CLI::RequiredError("--output");
  });
}

std::size_t Run(const Command& command) {
  pictures::Program program(
      "transform", command.arguments, [](infer::Net net, const infer::Settings& settings) {
        return infer::PictureTransformer(std::move(net), settings.transformer);
      });
  const std::vector<pictures::Source> sources = program.ListSources();
  if (!command.arguments.calibrate.empty()) return program.Calibrate(sources);
  const auto outputs = program.PlaceOutputs("-output", command.output, sources);

  using Format = pictures::Report::Format;
  return program.ForEach<infer::PictureTransformer>(
      sources, command.arguments.json ? Format::kJson : Format::kLines,
      [](infer::PictureTransformer& transformer, const pictures::Batch& batch) {
        std::vector<cv::Mat> results;
        for (const cv::Mat& picture : batch.fitted)
          results.push_back(transformer.Transform(picture, batch.progress));
        return results;
      },
      [&](const pictures::Picture& picture, const cv::Mat& result) {
        pictures::Answer answer;
        outputs->Write(picture, result, answer);
        if (!answer.error.empty()) return answer;
        const std::string file = outputs->FileOf(picture);
        answer.fields = {{"output", file}, {"width", result.cols}, {"height", result.rows}};
        if (picture.ends_source()) answer.lines = infer::cli::Printable(file) + '\n';
        return answer;
      });
}

}  // namespace
}  // namespace transform

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): only a misdeclared flag.
  CLI::App app("Upscales, denoises or otherwise changes pictures with a Caffe model.", "transform");
  transform::Command command;
  transform::Declare(app, command);
  return infer::cli::Main(app, argc, argv, [&] { return transform::Run(command) > 0 ? 1 : 0; });
}
