#include "src/format/blob_proto.hpp"

#include <fmt/format.h>

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <functional>

#include "infer/io.hpp"
#include "src/core/errors.hpp"
#include "src/core/half.hpp"
#include "src/core/shape.hpp"
#include "src/format/file.hpp"
#include "src/format/schema.hpp"
#include "src/format/wire.hpp"
#include "src/format/wrong_file.hpp"

namespace infer {
namespace format {
namespace {

static_assert(std::endian::native == std::endian::little, "values are copied as they are stored");

using namespace schema::blob;

int Length(std::uint64_t varint) {
  return internal::CheckedLength(static_cast<std::int64_t>(varint));
}

Shape ReadShape(std::string_view message) {
  Shape shape;
  const auto add_axis = [&shape](std::uint64_t varint) {
    shape.push_back(Length(varint));
    internal::CheckAxes(shape.size());
  };
  for (WireReader reader(message); const auto field = reader.Next();) {
    if (field->number != kShapeDim) continue;
    if (field->type == WireField::Type::kVarint) add_axis(field->varint);
    for (WireReader packed(field->bytes); !packed.done();) add_axis(packed.Varint());
  }
  return shape;
}

template <class T, class Convert>
float* ConvertAll(std::string_view bytes, float* out, const Convert& convert) {
  for (; bytes.size() >= sizeof(T); bytes.remove_prefix(sizeof(T))) {
    T value{};
    std::memcpy(&value, std::to_address(bytes.begin()), sizeof value);
    *out++ = static_cast<float>(convert(value));
  }
  return out;
}

}  // namespace

StoredBlob::StoredBlob(std::string_view message) : message_(message) {
  Shape legacy;
  std::uint64_t raw_type = 0;
  // Packed or not, the values are the payloads of their fields, one after another.
  std::array<std::size_t, kRawData + 1> bytes{};
  for (WireReader reader(message); const auto field = reader.Next();) {
    if (field->number <= kLastLegacyAxis && field->type == WireField::Type::kVarint) {
      legacy.resize(kLastLegacyAxis);
      legacy[field->number - 1] = Length(field->varint);
    }
    if (field->number == kShape) shape_ = ReadShape(field->bytes);
    if (field->number == kData) floats_ = field->bytes;
    if (field->number == kRawType) raw_type = field->varint;
    if (field->number <= kRawData) bytes[field->number] += field->bytes.size();
  }
  if (!legacy.empty()) shape_ = legacy;
  if (bytes[kDoubleData] > 0) {
    field_ = kDoubleData;
    value_bytes_ = sizeof(double);
  } else if (bytes[kData] == 0 && bytes[kRawData] > 0) {
    if (raw_type > 2) throw Error(fmt::format("NVCaffe's raw type {} is not a float", raw_type));
    field_ = kRawData;
    value_bytes_ = sizeof(double) >> raw_type;  // The types are double, float and half.
  } else {
    field_ = kData;
    value_bytes_ = sizeof(float);
  }
  if (field_ != kData || floats_.size() != bytes[kData]) floats_ = {};
  const auto needed = static_cast<std::size_t>(internal::CheckedCount(shape_));
  if (bytes[field_] != needed * value_bytes_) {
    throw Error(fmt::format("a blob of shape {} needs {} values, but the file has {}",
                            internal::Dimensions(shape_), needed, bytes[field_] / value_bytes_));
  }
}

void StoredBlob::CopyTo(float* out) const {
  for (WireReader reader(message_); const auto field = reader.Next();) {
    if (field->number != field_) continue;
    if (value_bytes_ == sizeof(float)) {
      out = ConvertAll<float>(field->bytes, out, std::identity());
    } else if (value_bytes_ == sizeof(double)) {
      out = ConvertAll<double>(field->bytes, out, std::identity());
    } else {
      out = ConvertAll<std::uint16_t>(field->bytes, out, internal::HalfToFloat);
    }
  }
}

}  // namespace format

void ReadBinaryProto(const std::filesystem::path& file, Blob& blob) {
  internal::At(file.string(), [&] {
    const format::FileContents contents(file);
    format::RejectFailedDownload(contents.bytes());
    const format::StoredBlob stored(contents.bytes());
    blob.Reshape(stored.shape());
    stored.CopyTo(blob.mutable_cpu_data());
  });
}

}  // namespace infer
