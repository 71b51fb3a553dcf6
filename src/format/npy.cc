// NumPy's .npy format: a magic string, a version, the length of a header, the header as a Python
// dict, and the raw values.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstdint>
#include <cstring>
#include <ranges>

#include "infer/io.hpp"
#include "src/core/errors.hpp"
#include "src/core/half.hpp"
#include "src/core/joined.hpp"
#include "src/core/shape.hpp"
#include "src/format/file.hpp"
#include "src/format/npy_header.hpp"
#include "src/format/wrong_file.hpp"
#include "src/os/draft_file.hpp"

namespace infer {
namespace {

using format::kNpyMagic;

struct Half {
  std::uint16_t bits;

  explicit operator float() const { return internal::HalfToFloat(bits); }
};

struct Dtype {
  std::string_view code;
  std::size_t size;
  float (*read)(const char* value, bool big_endian);
};

template <class T>
constexpr Dtype DtypeOf(std::string_view code) {
  return {code, sizeof(T), [](const char* value, bool big_endian) {
            std::array<char, sizeof(T)> bytes;
            std::memcpy(bytes.data(), value, sizeof(T));
            if (big_endian) std::ranges::reverse(bytes);
            return static_cast<float>(std::bit_cast<T>(bytes));
          }};
}

constexpr std::array kDtypes = {
    DtypeOf<float>("f4"),         DtypeOf<double>("f8"),        DtypeOf<Half>("f2"),
    DtypeOf<std::uint8_t>("u1"),  DtypeOf<std::uint16_t>("u2"), DtypeOf<std::uint32_t>("u4"),
    DtypeOf<std::uint64_t>("u8"), DtypeOf<std::int8_t>("i1"),   DtypeOf<std::int16_t>("i2"),
    DtypeOf<std::int32_t>("i4"),  DtypeOf<std::int64_t>("i8"),  DtypeOf<std::uint8_t>("b1")};

struct Array {
  const Dtype* dtype = nullptr;
  bool big_endian = false;
  bool fortran_order = false;
  Shape shape{};
  std::string_view data{};
};

/// The header's text from the value of `key` on.
std::string_view ValueOf(std::string_view header, std::string_view key) {
  const std::size_t start = header.find_first_not_of(" :", header.find(':', header.find(key)));
  if (start == std::string_view::npos) throw Error(fmt::format("the header lacks '{}'", key));
  return header.substr(start);
}

Shape ParseShape(std::string_view tuple) {
  Shape shape;
  if (tuple.starts_with('(')) tuple.remove_prefix(1);
  while (true) {
    // Python 2 wrote an L after each length.
    tuple.remove_prefix(std::min(tuple.find_first_not_of(" ,L"), tuple.size()));
    if (tuple.starts_with(')')) return shape;
    std::int64_t length = 0;
    const char* start = std::to_address(tuple.begin());
    const auto [end, error] = std::from_chars(start, start + tuple.size(), length);
    if (error != std::errc()) throw Error("the shape in the header is damaged");
    shape.push_back(internal::CheckedLength(length));
    internal::CheckAxes(shape.size());
    tuple.remove_prefix(end - start);
  }
}

Array ParseNpy(std::string_view bytes) {
  format::RejectFailedDownload(bytes);
  if (!bytes.starts_with(kNpyMagic)) throw Error("this is not a NumPy .npy file");
  constexpr std::size_t kLengthAt = kNpyMagic.size() + 2;
  if (bytes.size() < kLengthAt + 4) throw Error("the file is truncated");
  const std::size_t length_bytes = bytes[kNpyMagic.size()] == 1 ? 2 : 4;
  std::uint32_t length = 0;
  std::memcpy(&length, &bytes[kLengthAt], length_bytes);
  bytes.remove_prefix(kLengthAt + length_bytes);
  if (length > bytes.size()) throw Error("the file is truncated");
  const std::string_view header = bytes.substr(0, length);

  std::string_view descr = ValueOf(header, "descr").substr(1);
  descr = descr.substr(0, descr.find_first_of("'\""));
  const auto* dtype = std::ranges::find(kDtypes, descr.substr(descr.empty() ? 0 : 1), &Dtype::code);
  if (dtype == kDtypes.end()) {
    throw Error(fmt::format("its type '{}' is not a plain number; save it as float32", descr));
  }
  Array array{.dtype = dtype,
              .big_endian = descr.starts_with('>'),
              .fortran_order = ValueOf(header, "fortran_order").starts_with("True"),
              .shape = ParseShape(ValueOf(header, "shape")),
              .data = bytes.substr(length)};
  const std::size_t needed = internal::CheckedCount(array.shape) * dtype->size;
  if (array.data.size() < needed) {
    throw Error(fmt::format("the file is truncated: shape {} needs {} bytes, and there are {}",
                            internal::Dimensions(array.shape), needed, array.data.size()));
  }
  return array;
}

/// Where the value with row-major `index` lies in a column-major array.
std::size_t ColumnMajor(std::size_t index, const Shape& shape) {
  std::size_t position = 0;
  for (const int length : std::views::reverse(shape)) {
    position = position * length + index % length;
    index /= length;
  }
  return position;
}

}  // namespace

void ReadNpy(const std::filesystem::path& file, Blob& blob) {
  internal::At(file.string(), [&] {
    const format::FileContents contents(file);
    const Array array = ParseNpy(contents.bytes());
    blob.Reshape(array.shape);
    const std::span<float> out = blob.mutable_cpu_span();
    for (std::size_t i = 0; i < out.size(); ++i) {
      const std::size_t position = array.fortran_order ? ColumnMajor(i, array.shape) : i;
      out[i] = array.dtype->read(&array.data[position * array.dtype->size], array.big_endian);
    }
  });
}

void WriteNpy(const std::filesystem::path& file, const Blob& blob) {
  const std::span<const float> values = blob.cpu_span();
  // A Blob that was never shaped has no axes and no values; to NumPy, no axes mean one value.
  const Shape shape = values.empty() && blob.num_axes() == 0 ? Shape{0} : blob.shape();
  os::DraftFile draft(file);
  draft.Write(format::NpyHeader(
      fmt::format("{}{}", internal::Joined(shape), shape.size() == 1 ? "," : "")));
  draft.Write({reinterpret_cast<const char*>(values.data()), values.size_bytes()});
  draft.Publish();
}

}  // namespace infer
