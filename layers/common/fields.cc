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
  ReadPerAxis(block, "dilation", "", 1, &Slide::dilation, slides);
  return slides;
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
