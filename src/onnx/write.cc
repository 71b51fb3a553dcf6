#include "src/onnx/write.hpp"

#include <bit>
#include <string_view>
#include <utility>
#include <vector>

#include "infer/version.hpp"
#include "src/core/printable.hpp"
#include "src/format/wire_writer.hpp"
#include "src/onnx/names.hpp"
#include "src/os/draft_file.hpp"

namespace infer::onnx {

namespace {

// The numbers are those of the fields in onnx.proto, whose messages the functions are named for.

using format::Field;
using format::Varint;

constexpr int kIrVersion = 7;
constexpr int kOpset = 13;

/// What goes before `size` bytes in a field.
std::string Header(int number, std::size_t size) { return Varint(number << 3 | 2) + Varint(size); }
std::string Number(int number, std::int64_t value) { return Varint(number << 3) + Varint(value); }

template <class T>
std::string_view Bytes(std::span<const T> values) {
  static_assert(std::endian::native == std::endian::little);
  return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

struct AttributeValue {
  static constexpr int kType = 20;

  std::string operator()(float value) const {
    return Varint(2 << 3 | 5).append(Bytes<float>({&value, 1})) + Number(kType, 1);
  }
  std::string operator()(std::int64_t value) const { return Number(3, value) + Number(kType, 2); }
  std::string operator()(const std::string& value) const {
    return Field(4, value) + Number(kType, 3);
  }
  std::string operator()(const Ints& values) const {
    std::string bytes;
    for (const std::int64_t value : values) bytes += Number(8, value);
    return bytes + Number(kType, 7);
  }
};

std::string NodeProto(const Node& node, const std::string& name, const Names& names) {
  std::string bytes;
  for (const ArrayId input : node.inputs)
    bytes += Field(1, input == kAbsent ? "" : names.arrays[input]);
  for (const ArrayId output : node.outputs) bytes += Field(2, names.arrays[output]);
  bytes += Field(3, name) + Field(4, node.type);
  for (const auto& [key, value] : node.attributes)
    bytes += Field(5, Field(1, key) + std::visit(AttributeValue(), value));
  return bytes;
}

std::string ValueInfoProto(const Port& port, const Names& names) {
  std::string shape;
  for (const auto& dim : port.dims) {
    const std::string* name = std::get_if<std::string>(&dim);
    shape += Field(1, name == nullptr ? Number(1, std::get<int>(dim))
                      : name->empty() ? ""
                                      : Field(2, *name));
  }
  const std::string tensor = Number(1, static_cast<std::int64_t>(Type::kFloat)) + Field(2, shape);
  return Field(1, names.arrays[port.array]) + Field(2, Field(1, tensor));
}

/// An initializer of the graph. Its values are written from where they lie.
struct TensorProto {
  std::string fields;
  std::string_view values;

  TensorProto(const Initializer& constant, const std::string& name)
      : values(constant.floats ? Bytes(constant.values()) : Bytes<std::int64_t>(constant.ints)) {
    for (const std::int64_t length : constant.dims) fields += Number(1, length);
    fields += Number(2, static_cast<std::int64_t>(constant.floats ? Type::kFloat : Type::kInt64)) +
              Field(8, name);
  }

  /// All but the `values`.
  std::string Start() const {
    const std::string start = is_external ? fields : fields + Header(9, values.size());
    return Header(5, start.size() + values.size()) + start;
  }

  void MoveTo(const std::string& file, std::size_t offset) {
    for (const auto& [key, value] : {std::pair{"location", file},
                                     {"offset", std::to_string(offset)},
                                     {"length", std::to_string(values.size())}})
      fields += Field(13, Field(1, key) + Field(2, value));
    fields += Number(14, 1);
    is_external = true;
    values = {};
  }

  bool is_external = false;
};

void MoveLargeOnes(std::vector<TensorProto>& tensors, const std::filesystem::path& file,
                   os::DraftFile& draft) {
  constexpr std::size_t kLarge = 1024;
  constexpr std::size_t kPage = 4096;  // Lets a runtime map them.
  std::size_t offset = 0;
  for (TensorProto& tensor : tensors) {
    if (tensor.values.size() < kLarge) continue;
    const std::string gap((kPage - offset % kPage) % kPage, '\0');
    const std::size_t size = tensor.values.size();
    draft.Write(gap);
    draft.Write(tensor.values);
    tensor.MoveTo(file.filename().string(), offset + gap.size());
    offset += gap.size() + size;
  }
}

}  // namespace

void WriteModel(Graph graph, const std::string& name, std::span<const std::string> layers,
                const std::filesystem::path& file, std::size_t most_bytes) {
  const Names names(graph, layers);
  std::string structure;
  for (std::size_t i = 0; i < graph.nodes.size(); ++i)
    structure += Field(1, NodeProto(graph.nodes[i], names.nodes[i], names));
  structure += Field(2, name.empty() ? "network" : internal::Printable(name));
  for (const Port& port : graph.inputs) structure += Field(11, ValueInfoProto(port, names));
  for (const Port& port : graph.outputs) structure += Field(12, ValueInfoProto(port, names));
  std::vector<TensorProto> tensors;
  for (std::size_t i = 0; i < graph.arrays.size(); ++i) {
    if (const auto& constant = graph.arrays[i].constant; constant && !names.arrays[i].empty())
      tensors.emplace_back(*constant, names.arrays[i]);
  }
  const auto graph_bytes = [&] {
    std::size_t size = structure.size();
    for (const TensorProto& tensor : tensors) size += tensor.Start().size() + tensor.values.size();
    return size;
  };
  const std::string start = Number(1, kIrVersion) + Field(2, "infer") + Field(3, kVersion) +
                            Field(8, Field(1, "") + Number(2, kOpset));

  os::DraftFile model(file);
  std::optional<os::DraftFile> data;
  if (start.size() + Header(7, graph_bytes()).size() + graph_bytes() > most_bytes) {
    const std::filesystem::path data_file = file.string() + ".data";
    MoveLargeOnes(tensors, data_file, data.emplace(data_file));
    data->Sync();
  }
  model.Write(start + Header(7, graph_bytes()) + structure);
  for (const TensorProto& tensor : tensors) {
    model.Write(tensor.Start());
    model.Write(tensor.values);
  }
  model.Sync();
  if (data) data->Publish();
  model.Publish();
}

}  // namespace infer::onnx
