// detect MODEL WEIGHTS IMAGE...: prints the objects that a detector finds. See docs/detect.md.

#include <fmt/format.h>

#include <cstddef>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "tools/common/command_line.hpp"
#include "tools/common/number_list.hpp"
#include "tools/common/output.hpp"
#include "tools/detect/drawing.hpp"
#include "tools/pictures/program.hpp"

namespace detect {
namespace {

using pictures::Json;

struct Command {
  pictures::Arguments arguments;
  std::string draw;
};

void Declare(CLI::App& app, Command& command) {
  infer::vision::Overrides& given = command.arguments.given;
  pictures::DeclareArguments(app, command.arguments);
  pictures::DeclareFitting(app, command.arguments);
  app.get_option("IMAGE")->required();
  pictures::AddNumberFlag(app, "--threshold", given.threshold, 0, 1,
                          "Report only detections with at least this score (default: 0.5)");
  pictures::AddNumberFlag(app, "--nms", given.nms_threshold, 0, 1,
                          "Non-maximum suppression: drop a box whose IoU with a higher-scoring box "
                          "exceeds this (default: 0.3)");
  const auto set_anchors = [&given](const std::string& text) {
    given.anchors = infer::cli::ParseList<float>(text);
    if (given.anchors.empty() || given.anchors.size() % 2 != 0)
      throw CLI::ValidationError("--anchors",
                                 "expected widths and heights with commas between them");
  };
  app.add_option_function<std::string>("--anchors", set_anchors,
                                       "The anchors of a YOLO model, as listed in its .cfg file")
      ->type_name("W,H,...");
  pictures::AddOutputFlag(app, "--draw", command.draw,
                          "Save the picture with the boxes drawn on it");
  pictures::SetExamples(
      app,
      {"detect deploy.prototxt ssd.caffemodel street.jpg -preset mobilenet-ssd -draw boxes.png",
       "detect deploy.prototxt ssd.caffemodel photos/ -labels labelmap.prototxt -json",
       "detect deploy.prototxt faces.caffemodel party.mp4 -preset ultraface -draw boxes.mp4"});
}

pictures::Answer AnswerFor(std::span<const infer::Detection> found, cv::Size size) {
  pictures::Answer answer;
  answer.fields = {{"width", size.width}, {"height", size.height}, {"detections", Json::array()}};
  for (const auto& [index, score, label, exact_box, landmarks] : found) {
    const cv::Rect box = InWholePixels(exact_box);
    answer.lines += fmt::format("{:.4f} - \"{}\" {} {} {} {}\n", score,
                                infer::cli::Printable(label), box.x, box.y, box.br().x, box.br().y);
    Json entry = {{"index", index},
                  {"label", label},
                  {"score", score},
                  {"box", {box.x, box.y, box.br().x, box.br().y}}};
    for (const cv::Point2d& point : landmarks) entry["landmarks"].push_back({point.x, point.y});
    answer.fields["detections"].push_back(std::move(entry));
  }
  return answer;
}

std::size_t Run(const Command& command) {
  pictures::Program program("detect", command.arguments,
                            [](infer::Net net, const infer::Settings& settings) {
                              return infer::Detector(std::move(net), settings.detector);
                            });
  const std::vector<pictures::Source> sources = program.ListSources();
  if (!command.arguments.calibrate.empty()) return program.Calibrate(sources);
  const auto drawings = program.PlaceOutputs("-draw", command.draw, sources);
  if (drawings) program.KeepWholePictures();

  return program.ForEach<infer::Detector>(
      sources, program.FormatFor(sources),
      [](infer::Detector& detector, const pictures::Batch& batch) {
        return detector.DetectFitted(batch.fitted, batch.sizes);
      },
      [&](const pictures::Picture& picture, const std::vector<infer::Detection>& found) {
        pictures::Answer answer = AnswerFor(found, picture.size);
        if (drawings) {
          cv::Mat canvas = picture.whole;
          Draw(canvas, found);
          drawings->Write(picture, canvas, answer);
        }
        return answer;
      });
}

}  // namespace
}  // namespace detect

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): only a misdeclared flag.
  CLI::App app("Finds objects in pictures with a Caffe model.", "detect");
  detect::Command command;
  detect::Declare(app, command);
  return infer::cli::Main(app, argc, argv, [&] { return detect::Run(command) > 0 ? 1 : 0; });
}
