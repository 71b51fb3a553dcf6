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
#include "src/core/errors.hpp"
#include "src/core/storage.hpp"
#include "src/format/blob_proto.hpp"
#include "src/format/caffemodel.hpp"
#include "src/format/file.hpp"
#include "src/format/hdf5.hpp"
#include "src/net/weights/matching.hpp"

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

/// The arrays of each stored layer called `name`. It checks the whole file's framing in any case.
nb::list StoredWeights(const nb::bytes& contents, const Path& origin, const std::string& name) {
  return internal::At(origin.native(), [&] {
    std::string converted;
    std::string_view bytes = View(contents);
    if (format::IsHdf5(bytes)) bytes = converted = format::CaffemodelFromHdf5(bytes);
    nb::list layers;
    const std::vector<format::StoredLayer> all = format::ParseCaffemodel(bytes);
    const std::string stored_name = internal::StoredName(name, all);
    for (const format::StoredLayer& layer : all) {
      if (layer.name != stored_name) continue;
      nb::list arrays;
      for (const std::string_view message : layer.blobs) {
        if (message.empty()) continue;  // A shared weight, stored with another layer.
        const format::StoredBlob stored(message);
        Blob blob(stored.shape());
        stored.CopyTo(blob.mutable_cpu_data());
        arrays.append(TakeValues(blob));
      }
      layers.append(arrays);
    }
    return layers;
  });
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
  module.def("stored_weights", StoredWeights);
}

}  // namespace infer::python
