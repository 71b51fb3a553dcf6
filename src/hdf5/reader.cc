// infer_hdf5_reader MOST_BYTES SECONDS turns the HDF5 weights on its standard input into a
// caffemodel, and answers as child.hpp says.
//
// Caffe saves blob i of a layer as the dataset /data/LAYER/i. A slash in a layer's name makes
// nested groups, and a shared weight is saved only with its first layer.

#include <hdf5.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <charconv>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "infer/error.hpp"
#include "src/core/limits.hpp"
#include "src/format/wire_writer.hpp"
#include "src/os/child.hpp"

namespace infer::hdf5 {
namespace {

void Require(bool condition, const std::string& complaint) {
  if (!condition) throw Error(complaint);
}

/// Any of HDF5's objects.
class Handle {
 public:
  Handle(hid_t id, const std::string& complaint) : id_(id) { Require(id >= 0, complaint); }
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle() { H5Idec_ref(id_); }

  hid_t operator*() const { return id_; }

 private:
  hid_t id_;
};

/// Takes its size off `room`.
std::string BlobProto(hid_t dataset, const std::string& path, std::size_t& room) {
  const std::string damaged = "the dataset \"" + path + "\" is damaged, or does not hold numbers";
  const Handle creation(H5Dget_create_plist(dataset), damaged);
  Require(H5Pget_external_count(*creation) == 0 && H5Pget_layout(*creation) != H5D_VIRTUAL,
          "the dataset \"" + path + "\" lies in another file");
  const Handle space(H5Dget_space(dataset), damaged);
  hsize_t lengths[H5S_MAX_RANK];
  const int axes = H5Sget_simple_extent_dims(*space, lengths, nullptr);
  const hssize_t count = H5Sget_simple_extent_npoints(*space);
  Require(axes >= 0 && count >= 0 && count <= limits::kBlobValues, damaged);
  Require(count * sizeof(float) <= room,
          "the dataset \"" + path + "\" claims " + std::to_string(count) +
              " values, more than the file can hold or INFER_MEMORY_LIMIT allows");
  room -= count * sizeof(float);
  std::vector<float> values(count);
  Require(H5Dread(dataset, H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()) >= 0,
          damaged);
  return format::BlobProto(std::span<hsize_t>(lengths, axes), values);
}

/// Of all that lies below `group` in this very file.
std::vector<std::string> Paths(hid_t group) {
  std::vector<std::string> paths;
  const auto collect = [](hid_t /*group*/, const char* path, const H5L_info_t* link, void* list) {
    if (link->type == H5L_TYPE_HARD)
      static_cast<std::vector<std::string>*>(list)->emplace_back(path);
    return herr_t{0};
  };
  Require(H5Lvisit(group, H5_INDEX_NAME, H5_ITER_NATIVE, collect, &paths) >= 0,
          "the HDF5 file is damaged");
  return paths;
}

std::string Convert(std::string_view bytes, std::size_t room) {
  const Handle access(H5Pcreate(H5P_FILE_ACCESS), "HDF5 does not start");
  H5Pset_fapl_core(*access, 1 << 20, false);
  H5Pset_file_image(*access, const_cast<char*>(std::to_address(bytes.begin())), bytes.size());
  // The name must not be that of a file.
  const Handle file(H5Fopen("/dev/null/weights", H5F_ACC_RDONLY, *access),
                    "the HDF5 file is truncated or damaged");
  const Handle data(H5Gopen2(*file, "data", H5P_DEFAULT),
                    R"(the HDF5 file has no group "data", so it does not hold Caffe's weights)");

  std::map<std::string, std::vector<std::string>> layers;
  for (const std::string& path : Paths(*data)) {
    const Handle object(H5Oopen(*data, path.c_str(), H5P_DEFAULT), "the HDF5 file is damaged");
    if (H5Iget_type(*object) != H5I_DATASET) continue;
    const std::size_t slash = path.rfind('/');
    const char* end = path.data() + path.size();
    std::size_t index = limits::kWeightsInLayer;
    const bool numbered =
        slash != std::string::npos && std::from_chars(&path[slash + 1], end, index).ptr == end;
    Require(numbered && index < limits::kWeightsInLayer,
            "the dataset \"" + path + "\" is not named LAYER/NUMBER, as Caffe's weights are");
    std::vector<std::string>& blobs = layers[path.substr(0, slash)];
    if (blobs.size() <= index) blobs.resize(index + 1);
    blobs[index] = BlobProto(*object, path, room);
  }

  std::string caffemodel;
  for (const auto& [name, blobs] : layers) {
    std::string layer = format::Field(format::schema::layer::kName, name);
    for (const std::string& blob : blobs)
      layer += format::Field(format::schema::layer::kBlobs, blob);
    caffemodel += format::Field(format::schema::net::kLayer, layer);
  }
  Require(!caffemodel.empty(), "the HDF5 file has no weights");
  return caffemodel;
}

std::string_view StandardInput() {
  const off_t size = lseek(STDIN_FILENO, 0, SEEK_END);
  void* data = size > 0 ? mmap(nullptr, size, PROT_READ, MAP_PRIVATE, STDIN_FILENO, 0) : MAP_FAILED;
  Require(data != MAP_FAILED, "the HDF5 file cannot be mapped into memory");
  return {static_cast<const char*>(data), static_cast<std::size_t>(size)};
}

}  // namespace
}  // namespace infer::hdf5

int main(int argc, char** argv) {
  if (argc != 3) {
    std::fputs("This is a part of infer, which starts it to read HDF5 weights.\n", stderr);
    return 2;
  }
  prctl(PR_SET_DUMPABLE, 0);  // A crash on a damaged file is not worth a core file.
  std::string text;
  infer::os::AnswerHeader header{};
  try {
    alarm(std::stoi(argv[2]));
    text = infer::hdf5::Convert(infer::hdf5::StandardInput(), std::stoull(argv[1]));
  } catch (const std::exception& error) {
    text = error.what();
    header.is_error = 1;
  }
  header.size = text.size();
  std::fwrite(&header, sizeof header, 1, stdout);
  std::fwrite(text.data(), 1, text.size(), stdout);
  std::fflush(stdout);
  _exit(0);  // HDF5's own clean-up may hang after a damaged file.
}
