#include "src/net/graph/type_hints.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <string_view>
#include <utility>

#include "src/core/errors.hpp"

namespace infer::internal {
namespace {

constexpr std::pair<std::string_view, std::string_view> kForkOfType[] = {
    {"senlinuc/caffe_ocr", " DenseBlock CTCGreedyDecoder WarpCTCLoss "},
    {"weiliu89/caffe and its forks, for training", " MultiBoxLoss DetectionEvaluate "},
    {"the forks for SSD, C3D and TSN, each with a meaning of its own", " VideoData "},
    {"rbgirshick/caffe-fast-rcnn and its forks, for training", " SmoothL1Loss "},
    {"eric612/MobileNet-YOLO, for training", " Yolov3 "},
    {"several ports of YOLO, for training", " RegionLoss "},
    {"lmb-freiburg/flownet2", " Correlation Resample FlowWarp DataAugmentation ChannelNorm "},
    {"ydwen/caffe-face, for training", " CenterLoss "},
    {"wy1iu/sphereface, for training", " MarginInnerProduct "},
    {"torrvision/crfasrnn", " MultiStageMeanfield MULTI_STAGE_MEANFIELD "},
    {"DeepLab", " DenseCRF SegAccuracy MatWrite "},
    {"C3D 1.0, whose weights have another format; C3D 1.1's layers are built in",
     " CONVOLUTION3D POOLING3D DECONVOLUTION3D "},
    {"opencv/training_toolbox_caffe", " DetectionOutputExtended "},
    {"daijifeng001/caffe-mnc", " MaskResize "},
    {"NVIDIA/caffe, for training", " DetectNetTransformation "}};

/// In lower case, and without underscores.
std::string Plain(std::string_view name) {
  std::string plain;
  for (const unsigned char c : name) {
    if (c != '_') plain += static_cast<char>(std::tolower(c));
  }
  return plain;
}

bool LacksOneLetter(const std::string& shorter, const std::string& longer) {
  const auto [rest, extra] = std::ranges::mismatch(shorter, longer);
  return longer.size() == shorter.size() + 1 && std::equal(rest, shorter.end(), extra + 1);
}

/// Forks name their layers much like stock ones: CReLU, HSwish, Scalar, Convolution1D. So a near
/// name is not enough. It has to differ in the way that a slip of the fingers does.
bool IsSlip(const std::string& type, const std::string& meant) {
  constexpr std::size_t kShortest = 5;
  constexpr std::size_t kLongName = 9;
  if (type == meant) return true;
  const auto is_digit = [](unsigned char c) { return std::isdigit(c) != 0; };
  if (meant.size() < kShortest || type[0] != meant[0] ||
      std::ranges::any_of(type + meant, is_digit))
    return false;
  const bool doubled =
      LacksOneLetter(meant, type) && std::ranges::adjacent_find(type) != type.end();
  return std::ranges::is_permutation(type, meant) || LacksOneLetter(type, meant) || doubled ||
         (meant.size() >= kLongName && type.size() == meant.size());
}

}  // namespace

std::string HintForType(const std::string& type, std::span<const std::string> known) {
  for (const auto& [fork, types] : kForkOfType) {
    if (types.find(" " + type + " ") != std::string_view::npos)
      return fmt::format("; found in {}", fork);
  }
  const std::string_view meant = Closest(type, known);
  if (meant.empty() || !IsSlip(Plain(type), Plain(meant))) return "";
  return fmt::format(R"(; did you mean "{}"?)", meant);
}

}  // namespace infer::internal
