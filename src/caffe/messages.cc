#include <fmt/format.h>

#include "caffe/proto/caffe.pb.h"
#include "infer/error.hpp"
#include "infer/io.hpp"
#include "infer/net.hpp"
#include "src/core/limits.hpp"
#include "src/os/file.hpp"

namespace infer::adapter {
namespace {

std::string Contents(const std::string& file) {
  try {
    std::string bytes = os::ReadFile(file, limits::kBinaryFileBytes);
    if (bytes.empty()) throw Error("cannot read: it is empty");
    return bytes;
  } catch (const Error& error) {
    throw Error(fmt::format("{}: {}", file, error.what()));
  }
}

}  // namespace

void BlobProto::ReadBinaryFile(const std::string& file) {
  Blob blob;
  ReadBinaryProto(file, blob);
  values_.assign(blob.cpu_span().begin(), blob.cpu_span().end());
  shape_ = blob.shape();
}

void NetParameter::ReadTextFile(const std::string& file) {
  std::string text = Contents(file);
  *this = {};
  file_ = file;
  prototxt_ = std::move(text);
}

void NetParameter::ReadBinaryFile(const std::string& file) {
  std::string bytes = Contents(file);
  *this = {};
  file_ = file;
  caffemodel_ = std::move(bytes);
}

void NetParameter::WriteBinaryFile(const std::string& file) const {
  if (!snapshot_) {
    throw Error(fmt::format(
        "{}: infer leaves out editable protobuf messages, and writes only a NetParameter that "
        "Net::ToProto has filled",
        file));
  }
  snapshot_->SaveWeights(file);
}

bool NetParameter::ParseFromString(const std::string& caffemodel) {
  *this = {};
  caffemodel_ = caffemodel;
  return !caffemodel.empty();
}

bool NetParameter::ParseFromArray(const void* caffemodel, int size) {
  *this = {};
  if (size > 0) caffemodel_.assign(static_cast<const char*>(caffemodel), size);
  return size > 0;
}

}  // namespace infer::adapter
