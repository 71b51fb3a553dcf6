#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "src/cpu/step.hpp"

namespace infer::cpu {

/// Adjacent output channels whose weights are packed together for `Kernels::product`.
struct Panel {
  int first_output;
  int columns;
  int width;           // `columns`, rounded up to whole vectors.
  int first_input;     // The first channel of the panel's group.
  std::size_t offset;  // The sum of the widths of the panels before it.

  std::size_t end() const { return offset + width; }
};

/// The weights of a convolution, on their way from Caffe's layout to a kernel's.
class Filters {
 public:
  /// Whether the convolution's scale goes into the packed weights, or is left to the kernel.
  enum class Scale { kFolded, kUnfolded };

  /// Writes one output's weights, in Caffe's order and `step` apart, from the packed ones.
  using Unpack =
      std::function<void(const float* packed, int output, float* filter, std::ptrdiff_t step)>;

  explicit Filters(const Task& task, Scale scale = Scale::kFolded)
      : task_(task), folds_(scale == Scale::kFolded && !convolution().scale.empty()) {}

  /// The input channels of one group.
  int depth() const { return task_.inputs[0].c / convolution().groups; }
  int taps() const { return convolution().window.y.kernel * convolution().window.x.kernel; }

  std::size_t count() const { return std::size_t{1} * task_.output.c * depth() * taps(); }

  /// In Caffe's layout. Only while `pack` runs.
  const float* raw() const { return raw_.get(); }

  /// What to fold into an output's weights.
  float scale(int output) const { return folds_ ? convolution().scale[output] : 1; }

  /// What is left to the kernel, from `output` on, or null.
  const float* unfolded_scale(int output) const {
    return folds_ || convolution().scale.empty() ? nullptr : &convolution().scale[output];
  }

  /// All but the last one or two of each group have the kernels' best width.
  std::vector<Panel> CutIntoPanels() const;

  /// Calls `take(first_input, inputs, values)` until a panel's depth is covered. The `values` are
  /// [inputs][taps][panel.width], scaled, and zero in the padding. They lie in `buffer`, which has
  /// `read_floats()`. Returns whether all are finite. Not for a deconvolution.
  bool Read(const Panel& panel, float* buffer,
            const std::function<void(int, int, const float*)>& take) const;
  std::size_t read_floats() const;

  /// Makes `packed()` what `pack` writes to `size` zeroed floats, unless some plan of this Net or
  /// of a clone has made that `layout` already.
  void Pack(const std::string& layout, std::size_t size, const std::function<void(float*)>& pack);
  const float* packed() const { return static_cast<const float*>(packed_.get()); }

  /// After Pack, and if nothing was folded: lets the raw weights go, as they can be had again.
  /// `unpack` outlives the step, and so must not refer to it.
  void ReleaseValues(Unpack unpack) const;

 private:
  const plan::Convolution& convolution() const { return task_.as<plan::Convolution>(); }
  int inputs_in_read() const;

  const Task& task_;
  bool folds_;
  plan::Constant::Floats raw_;
  plan::Constant::Memory packed_;
};

}  // namespace infer::cpu
