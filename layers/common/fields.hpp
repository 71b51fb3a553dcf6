#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "infer/params.hpp"
#include "src/plan/primitives.hpp"

namespace infer::layers {

/// Returns `value`, which was read from the field `name`, if it is at least `least`.
int CheckAtLeast(const Params& block, std::string_view name, int value, int least);

/// A whole number of at least `least`. Required unless there is a `fallback`.
int ReadAtLeast(const Params& block, std::string_view name, int least,
                std::optional<int> fallback = std::nullopt);

/// A finite number above zero.
float ReadPositive(const Params& block, std::string_view name, float fallback);

/// The same for a repeated field. `fallback` stands for an absent one.
std::vector<float> ReadPositives(const Params& block, std::string_view name,
                                 const std::vector<float>& fallback = {});

/// The overlap above which a box is suppressed.
float ReadOverlap(const Params& block, std::string_view name, float fallback);

/// The `axis` field, or the older field `legacy_name` that it replaced.
int ReadAxis(const Params& block, std::string_view legacy_name);

/// The kernel, stride, pad and dilation that a `convolution_param` gives each of its spatial axes.
std::vector<plan::Slide> ReadSlides(const Params& block, int axes);

/// Takes the fields that ReadSlides will read once the number of axes is known.
void ReserveSlides(const Params& block);

/// Height and width, from the field `name` or from `stem`_h and `stem`_w.
std::pair<int, int> ReadPair(const Params& block, const std::string& name, const std::string& stem,
                             int least, std::optional<int> fallback);

/// C3D's fields for time, height and width, which have one value for the last two. Only a
/// convolution has `temporal_pad`.
std::array<plan::Slide, 3> ReadVideoSlides(const Params& block, bool pads_time);

/// The natural logarithm of the `base` field, whose default of -1 stands for e.
float ReadLogOfBase(const Params& block);

/// Whether the layer overrides the net's phase with `phase: TRAIN`.
bool IsTraining(const Params& layer);

}  // namespace infer::layers
