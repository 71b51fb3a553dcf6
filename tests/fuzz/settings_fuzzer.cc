// The files of settings: preprocess.prototxt or a preset, up to a result for a picture in each of
// the four tasks, and the GPU's tuning cache.

#include <fmt/format.h>

#include <filesystem>
#include <opencv2/core.hpp>
#include <string>

#include "infer/classifier.hpp"
#include "infer/detector.hpp"
#include "infer/picture_transformer.hpp"
#include "infer/segmenter.hpp"
#include "infer/settings.hpp"
#include "infer/testing.hpp"
#include "src/gpu/methods/tuning_cache.hpp"
#include "tests/fuzz/target.hpp"

namespace infer::fuzz {
namespace {

std::string Convolution(std::string_view name, int channels, int kernel, int stride) {
  return fmt::format(
      R"(layer {{ name: "{0}" type: "Convolution" bottom: "x" top: "{0}"
                  convolution_param {{ num_output: {1} kernel_size: {2} stride: {3} }} }})",
      name, channels, kernel, stride);
}

Net NetOf(const std::string& layers) {
  Net net = Net::FromMemory(R"(input: "x" input_shape { dim: [1, 3, 16, 16] })" + layers, {},
                            {.threads = 1});
  SeedMissingWeights(net);
  return net;
}

void RunEachTask(const Settings& settings) {
  static const Net scores = NetOf(Convolution("scores", 3, 16, 1));
  static const Net yolo = NetOf(Convolution("grid", 12, 8, 8));
  // Fits priors and RetinaFace alike, with one level of one size.
  static const Net faces = NetOf(Convolution("boxes", 4, 8, 8) + Convolution("scores", 2, 8, 8));
  static const Net pixels = NetOf(Convolution("pixels", 3, 3, 1));
  const cv::Mat picture(13, 22, CV_8UC3, cv::Scalar(20, 120, 220));

  Refusal([&] { Classifier(scores.Clone(), settings.classifier).Classify(picture); });
  for (const Net* net : {&yolo, &faces}) {
    Refusal([&] {
      for (const Detection& found : Detector(net->Clone(), settings.detector).Detect(picture)) {
        const cv::Rect2d& box = found.box;
        Require(box.x >= 0 && box.y >= 0 && box.width >= 0 && box.height >= 0 &&
                    box.br().x < picture.cols + 0.001 && box.br().y < picture.rows + 0.001,
                "a box is not within the picture");
      }
    });
  }
  Refusal([&] {
    const Segmentation result = Segmenter(pixels.Clone(), settings.segmenter).Segment(picture);
    Require(result.classes.size() == picture.size(), "the map has another size than the picture");
  });
  Refusal([&] { PictureTransformer(pixels.Clone(), settings.transformer).Transform(picture); });
}

/// Whatever is read from a cache has to survive being written to another.
void CopyTuningCache(const std::filesystem::path& file) {
  gpu::Winners winners;
  if (Refusal([&] { winners = gpu::ReadTuningCache(file, "card"); }) || winners.empty()) return;
  const std::filesystem::path copy = ScratchFolder() / "tuning.prototxt";
  std::filesystem::remove(copy);
  gpu::AddToTuningCache(copy, "card", winners);
  Require(gpu::ReadTuningCache(copy, "card") == winners, "the tuning cache has changed");
}

}  // namespace

void Fuzz(std::string_view input) {
  const std::filesystem::path file = AsFile(input);
  Settings settings;
  if (!Refusal([&] { settings = ReadSettings({}, file); })) RunEachTask(settings);
  CopyTuningCache(file);
}

}  // namespace infer::fuzz
