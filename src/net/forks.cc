#include "src/net/forks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <string>
#include <vector>

#include "infer/error.hpp"
#include "src/core/printable.hpp"

namespace infer::internal {
namespace {

Evidence TypicalIf(bool condition) { return condition ? Evidence::kTypical : Evidence::kNone; }

Evidence HedCrop(const Params& layer) { return TypicalIf(!layer.has("crop_param")); }

/// Only the network's field `richness` tells, and nothing in the layer.
Evidence DgdBn(const Params& /*layer*/) { return Evidence::kNone; }

Evidence FaceBoxesPriors(const Params& layer) {
  const std::vector<float> sizes = {32, 64, 128};
  return TypicalIf(layer.block("prior_box_param").list<float>("min_size") == sizes);
}

/// That fork is older than SSD's steps and offsets, and its boxes are long and flat.
Evidence TextBoxesPriors(const Params& layer) {
  constexpr float kLongBox = 5;
  const Params params = layer.block("prior_box_param");
  if (params.has("step") || params.has("offset") || params.has("offset_h")) return Evidence::kNone;
  const auto is_long = [](float ratio) { return ratio >= kLongBox; };
  return std::ranges::any_of(params.list<float>("aspect_ratio"), is_long) &&
                 !params.get("flip", true)
             ? Evidence::kTypical
             : Evidence::kPossible;
}

/// The last pooling of the tiny YOLOs, which is what the fork was made for.
Evidence DarknetPooling(const Params& layer) {
  const Params params = layer.block("pooling_param");
  const auto is = [&](const char* name, int value, bool by_default) {
    const std::vector<int> values = params.list<int>(name);
    return values.empty() ? by_default : values == std::vector{value};
  };
  return TypicalIf(params.choice("pool", {"MAX", "AVE", "STOCHASTIC"}, 0) == 0 &&
                   is("kernel_size", 2, false) && is("stride", 1, true) && is("pad", 0, true));
}

Evidence WeightlessNormalize(const Params& layer) {
  return TypicalIf(!layer.has("norm_param") && !layer.has("normalize_param"));
}

constexpr ForkInfo kForks[] = {
    {CaffeFork::kNone, "bvlc", "BVLC/caffe"},
    {CaffeFork::kHed, "hed", "s9xie/hed", "Crop",
     "cuts at the offset that aligns its bottoms, and not at 0", HedCrop},
    {CaffeFork::kDgd, "dgd", "Cysu/caffe", "BN",
     "stores the inverse standard deviation, and not the variance", DgdBn},
    {CaffeFork::kFaceBoxes, "faceboxes", "sfzhang15/FaceBoxes", "PriorBox",
     "has 16 boxes of size 32 and 4 of size 64 in each cell", FaceBoxesPriors},
    {CaffeFork::kTextBoxes, "textboxes", "MhLiao/TextBoxes", "PriorBox",
     "repeats each box half a cell lower", TextBoxesPriors},
    {CaffeFork::kDarknet2Caffe, "darknet2caffe", "ChenYingpeng/darknet2caffe", "Pooling",
     "gives one more row and column", DarknetPooling},
    {CaffeFork::kCaffeWindows, "caffe-windows", "happynear/caffe-windows", "Normalize",
     "has no weights, and normalises each pixel", WeightlessNormalize}};

bool EqualIgnoringCase(std::string_view a, std::string_view b) {
  const auto lower = [](unsigned char c) { return std::tolower(c); };
  return std::ranges::equal(a, b, {}, lower, lower);
}

}  // namespace

std::span<const ForkInfo> Forks() { return std::span(kForks).subspan(1); }

const ForkInfo& ForkNamed(std::string_view name) {
  if (name.empty()) return kForks[0];
  std::string names;
  for (const ForkInfo& fork : kForks) {
    const std::string_view owner = fork.repository.substr(0, fork.repository.find('/'));
    for (const std::string_view known : {fork.name, fork.repository, owner}) {
      if (EqualIgnoringCase(name, known)) return fork;
    }
    names += fmt::format("{}{}", names.empty() ? "" : ", ", fork.name);
  }
  throw Error(fmt::format(R"(unknown fork "{}"; the forks are {}. Any other needs no name.)",
                          Printable(name), names));
}

}  // namespace infer::internal
