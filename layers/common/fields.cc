#include "layers/common/fields.hpp"

#include <fmt/format.h>

#include <cmath>
#include <string>

#include "src/core/limits.hpp"

namespace infer::layers {
namespace {

/// Sets `member` of each slide from the field `name`: given once, or once for each axis, or as
/// `stem`_h and `stem`_w. Returns false if it is not given at all.
bool ReadPerAxis(const Params& params, const std::string& name, const std::string& stem, int least,
                 int plan::Slide::* member, std::vector<plan::Slide>& slides) {
  std::vector<int> values = params.list<int>(name);
  if (!stem.empty() && (params.has(stem + "_h") || params.has(stem + "_w"))) {
    if (!values.empty() || slides.size() != 2) {
      params.Fail(stem + "_h", fmt::format(R"("{0}_h" and "{0}_w" need two spatial axes, and )"
                                           R"(cannot be combined with "{1}")",
                                           stem, name));
    }
    const auto fallback = least == 0 ? std::optional(0) : std::nullopt;
    values = {ReadAtLeast(params, stem + "_h", least, fallback),
              ReadAtLeast(params, stem + "_w", least, fallback)};
  }
  if (values.empty()) return false;
  if (values.size() != 1 && values.size() != slides.size()) {
    params.Fail(name, fmt::format(R"("{}" is given {} times for {} spatial axes)", name,
                                  values.size(), slides.size()));
  }
  for (std::size_t i = 0; i < slides.size(); ++i) {
    slides[i].*member = CheckAtLeast(params, name, values[i % values.size()], least);
  }
  return true;
}

float CheckPositive(const Params& block, std::string_view name, float value) {
  if (!std::isfinite(value) || value <= 0) {
    block.Fail(name, fmt::format(R"("{}" must be a positive number, not {})", name, value));
  }
  return value;
}

}  // namespace

int CheckAtLeast(const Params& block, std::string_view name, int value, int least) {
  if (value < least) {
    block.Fail(name, fmt::format(R"("{}" must be at least {}, not {})", name, least, value));
  }
  return value;
}

int ReadAtLeast(const Params& block, std::string_view name, int least,
                std::optional<int> fallback) {
  const int value = fallback ? block.get(name, *fallback) : block.require<int>(name);
  return CheckAtLeast(block, name, value, least);
}

float ReadPositive(const Params& block, std::string_view name, float fallback) {
  return CheckPositive(block, name, block.get(name, fallback));
}

std::vector<float> ReadPositives(const Params& block, std::string_view name,
                                 const std::vector<float>& fallback) {
  const std::vector<float> values = block.list<float>(name);
  if (values.size() > limits::kBoxVariants) {
    block.Fail(name,
               fmt::format(R"("{}" exceeds the limit of {} values)", name, limits::kBoxVariants));
  }
  for (const float value : values) CheckPositive(block, name, value);
  return values.empty() ? fallback : values;
}

float ReadOverlap(const Params& block, std::string_view name, float fallback) {
  const float value = block.get(name, fallback);
  if (std::isnan(value) || value < 0) {
    block.Fail(name, fmt::format(R"("{}" must be at least 0, not {})", name, value));
  }
  return value;
}

int ReadAxis(const Params& block, std::string_view legacy_name) {
  if (!block.has(legacy_name)) return block.get("axis", 1);
  if (block.has("axis")) {
    block.Fail("axis", fmt::format(R"("axis" and "{}" cannot be combined)", legacy_name));
  }
  return ReadAtLeast(block, legacy_name, 0);
}

std::vector<plan::Slide> ReadSlides(const Params& block, int axes) {
  using plan::Slide;
  std::vector<Slide> slides(axes);
  if (!ReadPerAxis(block, "kernel_size", "kernel", 1, &Slide::kernel, slides) && axes > 0) {
    block.Fail("kernel_size", R"("kernel_size", or "kernel_h" and "kernel_w", is required)");
  }
  ReadPerAxis(block, "stride", "stride", 1, &Slide::stride, slides);
  ReadPerAxis(block, "pad", "pad", 0, &Slide::pad, slides);
  const bool dilated = ReadPerAxis(block, "dilation", "", 1, &Slide::dilation, slides);
  if (ReadPerAxis(block, "hole", "hole", 1, &Slide::dilation, slides) && dilated)  // DeepLab's.
    block.Fail("hole", R"("hole" and "dilation" cannot be combined)");
  return slides;
}

void ReserveSlides(const Params& block) {
  block.Ignore({"kernel_size", "kernel_h", "kernel_w", "stride", "stride_h", "stride_w", "pad",
                "pad_h", "pad_w", "dilation", "hole", "hole_h", "hole_w"});
}

std::pair<int, int> ReadPair(const Params& block, const std::string& name, const std::string& stem,
                             int least, std::optional<int> fallback) {
  if (!block.has(stem + "_h") && !block.has(stem + "_w")) {
    const int both = ReadAtLeast(block, name, least, fallback);
    return {both, both};
  }
  if (block.has(name)) {
    block.Fail(name, fmt::format(R"(give "{}" or "{}_h" and "{}_w", not both)", name, stem, stem));
  }
  // Caffe gives pad_h and pad_w a default, but not the others.
  if (least > 0) fallback.reset();
  return {ReadAtLeast(block, stem + "_h", least, fallback),
          ReadAtLeast(block, stem + "_w", least, fallback)};
}

std::array<plan::Slide, 3> ReadVideoSlides(const Params& block, bool pads_time) {
  const plan::Slide space{ReadAtLeast(block, "kernel_size", 1), ReadAtLeast(block, "stride", 1, 1),
                          ReadAtLeast(block, "pad", 0, 0)};
  const plan::Slide time{ReadAtLeast(block, "kernel_depth", 1),
                         ReadAtLeast(block, "temporal_stride", 1, 1),
                         pads_time ? ReadAtLeast(block, "temporal_pad", 0, 0) : 0};
  return {time, space, space};
}

float ReadLogOfBase(const Params& block) {
  const float base = block.get("base", -1.0F);
  if (base == -1) return 1;
  if (!(base > 0) || base == 1 || std::isinf(base)) {
    block.Fail("base",
               fmt::format(R"("base" must be above 0 and not 1, or -1 for e, but is {})", base));
  }
  return std::log(base);
}

bool IsTraining(const Params& layer) { return layer.choice("phase", {"TRAIN", "TEST"}, 1) == 0; }

}  // namespace infer::layers
