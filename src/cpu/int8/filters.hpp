#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "src/cpu/int8/tables.hpp"
#include "src/cpu/step.hpp"

namespace infer::cpu {

/// The weights of an Int8Convolution, on their way from Caffe's floats to a kernel's words.
class Int8Filters {
 public:
  struct Layout {
    std::string name;
    std::size_t words;  // Of all the weights.
    int rows;           // The words of one output.

    /// The byte of an output's words that takes the weight of an input, of its group, at a tap.
    std::function<int(int input, int y, int x)> byte;

    struct Column {
      std::size_t first;
      std::size_t stride;
    };

    /// Where an output's words go.
    std::function<Column(int output)> column;
  };

  explicit Int8Filters(const Task& task) : task_(task) {}

  const plan::Int8Convolution& op() const { return task_.as<plan::Int8Convolution>(); }
  const plan::Window& window() const { return op().convolution.window; }
  int groups() const { return op().convolution.groups; }

  /// The input channels of one group.
  int depth() const { return op().input->channels() / groups(); }

  /// A pixel of the input that stands for zeros.
  std::vector<float> Padding() const;

  /// Rounds the weights, unless some plan of this Net or of a clone has done so already.
  void Pack(const Layout& layout, internal::ThreadPool& pool);

  // These need Pack.
  const std::int32_t* packed() const { return static_cast<const std::int32_t*>(packed_.get()); }
  Int8Sink SinkOf(const Sink& sink, Range channels) const {
    return {sink, tables_.view(), channels.begin, channels.size()};
  }

 private:
  const Task& task_;
  plan::Constant::Memory packed_;
  RequantizationTables tables_;
};

}  // namespace infer::cpu
