#include <nanobind/stl/filesystem.h>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "infer/io.hpp"
#include "infer/plugin.hpp"
#include "infer/registry.hpp"
#include "python/binding/convert.hpp"
#include "python/binding/parts.hpp"
#include "src/core/storage.hpp"
#include "src/format/file.hpp"

namespace infer::python {
namespace {

using Path = std::filesystem::path;

Array TakeValues(const Blob& blob) {
  return ToArray(blob.shape(), internal::StorageOf(blob).ShareHost());
}

template <auto kRead>
nb::bytes ReadBytes(const Path& file) {
  std::optional<format::FileContents> contents;
  std::string_view bytes;
  WithoutGil([&] { bytes = contents.emplace(kRead(file)).bytes(); });
  return nb::bytes(std::to_address(bytes.begin()), bytes.size());
}

format::FileContents ReadBinary(const Path& file) { return format::FileContents(file); }

Array ReadArray(const Path& file) {
  Blob blob;
  (file.extension() == ".npy" ? ReadNpy : ReadBinaryProto)(file, blob);
  return TakeValues(blob);
}

}  // namespace

void BindFiles(nb::module_& module) {
  module.def("read_file", ReadBytes<ReadBinary>);
  module.def("read_prototxt", ReadBytes<format::ReadPrototxt>);
  module.def("read_array", ReadArray);
  module.def("read_labels", [](const Path& file, const std::string& encoding) {
    const auto [labels, warnings] = ReadLabelFile(file, encoding);
    return nb::make_tuple(Texts(labels), Texts(warnings));
  });
  module.def("read_params", ReadParams);
  module.def("load_plugin", LoadPlugin);
  module.def("layer_types", [] { return Texts(LayerTypes()); });
}

}  // namespace infer::python
