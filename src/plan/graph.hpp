#pragma once

#include <cstddef>
#include <utility>
#include <variant>
#include <vector>

#include "src/plan/primitives.hpp"

namespace infer::plan {

/// The size of a value: `n` pictures of `h` by `w` pixels, each of `c` adjacent elements.
struct Extent {
  int n = 1;
  int h = 1;
  int w = 1;
  int c = 1;

  int area() const { return h * w; }
  int pixels() const { return n * area(); }
  int size() const { return pixels() * c; }

  /// Whether channels-last and channels-first are the same order.
  bool flat() const { return area() == 1 || c == 1; }

  bool operator==(const Extent&) const = default;
};

enum class Type {
  kFloat32,
  kFloat16,
  kUint8x4,  ///< Four channels of 8 bits make one element, so `Extent::c` counts groups of four.
};

/// An array that one op writes and others read.
struct Value : Extent {
  Type type = Type::kFloat32;

  std::size_t element_bytes() const { return type == Type::kFloat16 ? 2 : 4; }
  std::size_t bytes() const { return element_bytes() * size(); }

  bool operator==(const Value&) const = default;
};

using ValueId = int;
inline constexpr ValueId kNoValue = -1;

struct Op {
  Primitive primitive;
  std::vector<ValueId> inputs{};
  ValueId output = kNoValue;
  Activation activation{};    // Only for the convolutions, Affine and Eltwise.
  std::vector<int> layers{};  // The net's layers that this op stands for.

  /// An op of one input, which counts towards `layer`.
  static Op Unary(Primitive primitive, ValueId input, int layer) {
    Op op;
    op.primitive = std::move(primitive);
    op.inputs = {input};
    op.layers = {layer};
    return op;
  }

  /// Whether it is any of these.
  template <class... P>
  bool is() const {
    return (std::holds_alternative<P>(primitive) || ...);
  }

  /// Null if the op is something else.
  template <class P>
  P* as() {
    return std::get_if<P>(&primitive);
  }

  template <class P>
  const P* as() const {
    return std::get_if<P>(&primitive);
  }

  /// That of a Convolution or of an Int8Convolution, or null.
  const Convolution* convolution() const {
    return is<Int8Convolution>() ? &as<Int8Convolution>()->convolution : as<Convolution>();
  }

  bool activates() const { return activation.kind != Activation::Kind::kNone; }

  /// For an op that takes over the work of a later one.
  void AddLayersOf(const Op& other) {
    for (const int layer : other.layers) {
      if (layers.empty() || layers.back() != layer) layers.push_back(layer);
    }
  }
};

/// Ops in the order in which they run. Each value is written once, and none is empty.
struct Graph {
  std::vector<Value> values;
  std::vector<Op> ops;

  ValueId Add(Op op, const Value& value) {
    op.output = static_cast<ValueId>(values.size());
    values.push_back(value);
    ops.push_back(std::move(op));
    return ops.back().output;
  }

  /// For each value, how many inputs of ops it is.
  std::vector<int> CountReaders() const {
    std::vector<int> readers(values.size());
    for (const Op& op : ops) {
      for (const ValueId input : op.inputs) ++readers[input];
    }
    return readers;
  }
};

}  // namespace infer::plan
