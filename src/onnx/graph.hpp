#pragma once

// An ONNX graph of opset 13, while it is being made.

#include <cstdint>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "infer/blob.hpp"

namespace infer::onnx {

using Ints = std::vector<std::int64_t>;
using Attribute = std::variant<std::int64_t, float, std::string, Ints>;
using Attributes = std::map<std::string, Attribute>;

/// The codes are ONNX's.
enum class Type : std::int64_t { kFloat = 1, kInt32 = 6, kInt64 = 7, kBool = 9 };

/// A constant array of floats or, if `floats` is null, of 64-bit integers.
struct Initializer {
  Ints dims;
  std::shared_ptr<const float> floats{};
  Ints ints{};

  static Initializer Of(Ints dims, std::vector<float> values);

  std::span<const float> values() const;
  bool operator==(const Initializer& other) const;
};

/// The index of an array in its Graph.
using ArrayId = int;
inline constexpr ArrayId kAbsent = -1;

struct Array {
  std::optional<Initializer> constant{};

  // At the input shapes that the graph was traced with, where they are known.
  std::optional<Shape> shape{};
  std::optional<Ints> lengths{};  // What it holds, if that is computed from shapes alone.
};

/// A field of an Array that a pass relies on.
template <class T>
const T& Known(const std::optional<T>& field) {
  if (!field) throw std::logic_error("the ONNX graph lacks a shape or a constant");
  return *field;
}

/// One of ONNX's operators. Until the passes have run, it may also be one of these:
/// - "Reshape" with one input, whose target is the shape of its output.
/// - "Cut", which takes as much of `axis` as its output has, from `offset` on.
/// - "Affine": x * scale + bias, where those two have the lengths of the axes from `axis` on.
struct Node {
  std::string type;
  std::vector<ArrayId> inputs;
  std::vector<ArrayId> outputs;
  Attributes attributes{};
  int layer = 0;
  int offset = 0;
  bool pools_whole_input = false;
};

/// An input or an output. Each of its `dims` is a length, or the name of one, which may be empty.
struct Port {
  std::string name;
  ArrayId array;
  std::vector<std::variant<int, std::string>> dims{};
};

struct Graph {
  std::vector<Array> arrays{};
  std::vector<Node> nodes{};
  std::vector<Port> inputs{};
  std::vector<Port> outputs{};
  std::vector<Port> blobs{};  // In the order in which they are written. Their names label arrays.
  std::map<int, std::vector<ArrayId>> bottoms{};  // By layer.
  int layer = 0;                                  // That of the nodes which are added now.

  ArrayId Add(Array array);
};

/// An array of a Graph, to write formulas with.
struct Value {
  Graph* graph = nullptr;
  ArrayId id = kAbsent;

  Array& array() const { return graph->arrays[id]; }
};

/// An operator's input: a Value, which may be absent, or a constant.
using Operand = std::variant<Value, float, int, Ints, Initializer>;

/// Adds a node, to the graph of the first operand that is a Value, and returns its outputs.
std::vector<Value> Op(int outputs, const std::string& type, const std::vector<Operand>& inputs,
                      Attributes attributes = {});

inline Value Op(const std::string& type, const std::vector<Operand>& inputs,
                Attributes attributes = {}) {
  return Op(1, type, inputs, std::move(attributes))[0];
}

inline Value operator+(Value a, const Operand& b) { return Op("Add", {a, b}); }
inline Value operator-(Value a, const Operand& b) { return Op("Sub", {a, b}); }
inline Value operator*(Value a, const Operand& b) { return Op("Mul", {a, b}); }
inline Value operator/(Value a, const Operand& b) { return Op("Div", {a, b}); }

inline Value Cast(Value x, Type type) {
  return Op("Cast", {x}, {{"to", static_cast<std::int64_t>(type)}});
}
inline Value Reshape(Value x, const Operand& shape) { return Op("Reshape", {x, shape}); }
inline Value Unsqueeze(Value x, int axis) { return Op("Unsqueeze", {x, Ints{axis}}); }
inline Value Transpose(Value x, Ints order) {
  return Op("Transpose", {x}, {{"perm", std::move(order)}});
}

inline Value Concat(const std::vector<Operand>& parts, std::int64_t axis = 0) {
  return Op("Concat", parts, {{"axis", axis}});
}

inline Value Gather(Value x, const Operand& indices, std::int64_t axis = 0) {
  return Op("Gather", {x, indices}, {{"axis", axis}});
}

/// Indices `begin` up to, but without, `end` of an axis. A negative one counts from the end.
inline Value Part(Value x, int axis, std::int64_t begin, std::int64_t end) {
  return Op("Slice", {x, Ints{begin}, Ints{end}, Ints{axis}});
}

/// For Part: the end of any axis.
inline constexpr std::int64_t kEnd = std::numeric_limits<std::int64_t>::max();

/// The length of an axis, as an array of one integer. It becomes a constant unless it varies with
/// the inputs' shapes, and so does what is computed from it.
Value Length(Value x, int axis);

/// 0, 1, and so on, for an array of one integer.
Value Count(Value length);

}  // namespace infer::onnx
