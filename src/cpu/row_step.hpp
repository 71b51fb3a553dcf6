#pragma once

#include <algorithm>
#include <cstddef>
#include <limits>

#include "src/cpu/step.hpp"

namespace infer::cpu {

/// The rows of a value, counted through all its pictures. In a ring, only the latest are held.
struct Lines {
  Source source;
  std::ptrdiff_t width;
  int held = std::numeric_limits<int>::max();

  Source operator[](int row) const { return source.From((row < held ? row : row % held) * width); }
};

/// Some rows of one picture of a step's output, for one thread to make.
struct Band {
  Range rows;
  Lines in;
  Sink sink;  // At the first of the rows.
  float* scratch;
};

/// A step that can also make its output a band at a time, and so be a stage of a Pipeline.
class RowStep : public Step {
 public:
  using Step::Step;

  /// The output, with all that is applied on the way to it.
  virtual Sink sink(const Context& context) const { return context.sink(task()); }

  /// In floats, for a band of so many rows.
  virtual std::size_t band_scratch(int /*rows*/) const { return 0; }

  virtual void RunBand(const Band& band) const = 0;

 protected:
  Lines lines(const Context& context) const { return {context.source(in()), in().w}; }
};

}  // namespace infer::cpu
