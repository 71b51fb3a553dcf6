#include "src/vision/shared/undecodable.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace infer::vision {
namespace {

using namespace std::string_view_literals;

/// Which builds of OpenCV have a codec.
enum class Codec : std::uint8_t { kAll, kSome, kNone, kNoPicture };

struct Format {
  std::string_view mark;
  std::size_t from;  // The mark begins at one of these offsets.
  std::size_t to;
  std::string_view name;
  Codec codec;
};

/// The first that matches counts.
constexpr Format kFormats[] = {
    {"\xFF\xD8", 0, 0, "a JPEG file", Codec::kAll},
    {"\x89PNG", 0, 0, "a PNG file", Codec::kAll},
    {"BM", 0, 0, "a BMP file", Codec::kAll},
    {"GIF8", 0, 0, "a GIF file", Codec::kSome},
    {"WEBP", 8, 8, "a WebP file", Codec::kSome},
    {"\xFF\x0A", 0, 0, "a JPEG XL file", Codec::kSome},
    {"JXL \r\n", 4, 4, "a JPEG XL file", Codec::kSome},
    {"jP  \r\n", 4, 4, "a JPEG 2000 file", Codec::kSome},
    {"\xFF\x4F\xFF\x51", 0, 0, "a JPEG 2000 file", Codec::kSome},
    {"v/1\x01", 0, 0, "an OpenEXR file", Codec::kSome},
    {"DICM", 128, 128, "a DICOM file", Codec::kSome},
    {"*\0\x10\0\0\0CR"sv, 2, 2, "a camera's raw file", Codec::kNone},
    {"ftypcrx", 4, 4, "a camera's raw file", Codec::kNone},
    {"FUJIFILMCCD-RAW", 0, 0, "a camera's raw file", Codec::kNone},
    {"II*\0"sv, 0, 0, "a TIFF file", Codec::kAll},
    {"MM\0*"sv, 0, 0, "a TIFF file", Codec::kAll},
    // After "ftyp" comes a list of brands, in which the telling one need not be the first.
    {"avif", 8, 32, "an AVIF file", Codec::kSome},
    {"ftypavis", 4, 4, "an AVIF file", Codec::kSome},
    {"ftyphe", 4, 4, "a HEIC (HEIF) file", Codec::kNone},
    {"ftypmif1", 4, 4, "a HEIC (HEIF) file", Codec::kNone},
    {"ftypmsf1", 4, 4, "a HEIC (HEIF) file", Codec::kNone},
    {"ftyp", 4, 4, "an MP4 or QuickTime video", Codec::kNoPicture},
    {"AVI ", 8, 8, "an AVI video", Codec::kNoPicture},
    {"\x1A\x45\xDF\xA3", 0, 0, "a Matroska or WebM video", Codec::kNoPicture},
    {"8BPS", 0, 0, "a Photoshop (PSD) file", Codec::kNone},
    {"gimp xcf", 0, 0, "a GIMP (XCF) file", Codec::kNone},
    {"qoif", 0, 0, "a QOI file", Codec::kNone},
    {"DDS ", 0, 0, "a DDS file", Codec::kNone},
    {"\0\0\1\0"sv, 0, 0, "an icon (ICO) file", Codec::kNone},
    {"%PDF-", 0, 0, "a PDF file", Codec::kNone},
    {"%!PS", 0, 0, "a PostScript file", Codec::kNone},
    {"\x93NUMPY", 0, 0, "a NumPy array", Codec::kNoPicture},
    {"PK\x03\x04", 0, 0, "a zip archive", Codec::kNoPicture},
    {"\x1F\x8B\x08", 0, 0, "a gzip archive", Codec::kNoPicture},
    {"version https://git-lfs", 0, 0, "a Git LFS pointer", Codec::kNoPicture},
    {"<html", 0, 256, "a web page (HTML)", Codec::kNoPicture},
    {"<svg", 0, 4096, "an SVG file", Codec::kNone},
};

}  // namespace

std::string WhyUndecodable(std::string_view file) {
  const auto* format = std::ranges::find_if(kFormats, [&](const Format& one) {
    return file.substr(0, one.to + one.mark.size()).find(one.mark, one.from) !=
           std::string_view::npos;
  });
  if (format == std::ranges::end(kFormats))
    return "damaged, or not a picture in a format that OpenCV reads, such as JPEG or PNG";
  if (format->codec == Codec::kNoPicture)
    return fmt::format("this is {}, not a picture", format->name);
  if (format->codec == Codec::kAll)
    return fmt::format("damaged, or {} of a kind that OpenCV cannot read", format->name);
  return fmt::format("this is {} that this OpenCV cannot read; {}convert it to PNG or JPEG",
                     format->name, format->codec == Codec::kSome ? "if it is whole, " : "");
}

}  // namespace infer::vision
