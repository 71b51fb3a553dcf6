#include "src/cpu/filters.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "src/core/allocate.hpp"

namespace infer::cpu {
namespace {

/// The vectors in each of one group's panels.
std::vector<int> PanelVectors(int vectors, const Kernels& kernels) {
  std::vector<int> panels(vectors / kernels.panel_vectors, kernels.panel_vectors);
  const int rest = vectors % kernels.panel_vectors;
  if (rest == 0) return panels;
  if (panels.empty()) return {rest};
  // A narrow panel is slow, so the rest joins the last one, or else shares evenly with it.
  const int both = panels.back() += rest;
  if (both > kernels.max_panel_vectors) {
    panels.back() -= both / 2;
    panels.push_back(both / 2);
  }
  return panels;
}

}  // namespace

std::vector<Panel> Filters::CutIntoPanels() const {
  const int outputs = task_.output.c / convolution().groups;
  const int lanes = task_.machine.kernels.lanes;
  const std::vector<int> cut = PanelVectors(CeilDiv(outputs, lanes), task_.machine.kernels);
  std::vector<Panel> panels;
  panels.reserve(cut.size() * convolution().groups);
  for (int group = 0; group < convolution().groups; ++group) {
    for (int done = 0; const int vectors : cut) {
      panels.push_back({.first_output = group * outputs + done,
                        .columns = std::min(vectors * lanes, outputs - done),
                        .width = vectors * lanes,
                        .first_input = group * depth(),
                        .offset = panels.empty() ? 0 : panels.back().end()});
      done += vectors * lanes;
    }
  }
  return panels;
}

int Filters::inputs_in_read() const {
  constexpr int kRows = 128;  // So that the buffer stays in L1.
  return std::min(CeilDiv(kRows, taps()), depth());
}

std::size_t Filters::read_floats() const {
  const Kernels& kernels = task_.machine.kernels;
  const std::size_t rows = static_cast<std::size_t>(inputs_in_read()) * taps() + 1;
  return RoundUp<std::size_t>(rows * kernels.max_panel_vectors * kernels.lanes, 32);
}

bool Filters::Read(const Panel& panel, float* buffer,
                   const std::function<void(int, int, const float*)>& take) const {
  float* scales = buffer;
  float* values = buffer + panel.width;
  std::fill_n(buffer, read_floats(), 0.0F);
  for (int column = 0; column < panel.columns; ++column)
    scales[column] = scale(panel.first_output + column);

  const Kernels& kernels = task_.machine.kernels;
  bool finite = true;
  for (int input = 0; input < depth(); input += inputs_in_read()) {
    const int inputs = std::min(inputs_in_read(), depth() - input);
    if (convolution().inputs_first) {
      const Source rows = Source{raw(), task_.output.c}.From(input, panel.first_output);
      for (std::ptrdiff_t row = 0; row < inputs; ++row)
        std::copy_n(rows.at(row), panel.columns, values + row * panel.width);
    } else {
      const Source filters{raw(), std::ptrdiff_t{depth()} * taps()};
      kernels.transpose(filters.From(panel.first_output, std::ptrdiff_t{input} * taps()),
                        panel.columns, inputs * taps(), {values, panel.width});
    }
    finite = kernels.scale_rows(values, inputs * taps(), panel.width, folds_ ? scales : nullptr) &&
             finite;
    take(input, inputs, values);
  }
  return finite;
}

void Filters::Pack(const std::string& layout, std::size_t size,
                   const std::function<void(float*)>& pack) {
  packed_ = convolution().weights->Packed(
      fmt::format("{} for {} lanes, {}", layout, task_.machine.kernels.lanes, task_.Geometry()),
      task_.op.layers.front(), folds_ ? std::span(convolution().scale) : std::span<const float>(),
      [&] {
        raw_ = convolution().weights->values();
        const std::shared_ptr<float> packed = internal::AllocateWeights(size);
        pack(packed.get());
        return packed;
      });
  raw_.reset();
}

void Filters::ReleaseValues(Unpack unpack) const {
  convolution().weights->ReleaseValues([unpack = std::move(unpack), packed = packed_,
                                        count = count(), outputs = task_.output.c,
                                        inputs_first = convolution().inputs_first] {
    const std::shared_ptr<float> raw = internal::AllocateWeights(count);
    const std::size_t apart = inputs_first ? 1 : count / outputs;
    for (int output = 0; output < outputs; ++output) {
      unpack(static_cast<const float*>(packed.get()), output, raw.get() + output * apart,
             inputs_first ? outputs : 1);
    }
    return raw;
  });
}

}  // namespace infer::cpu
