#include "src/vision/shared/exif.hpp"

#include <libexif/exif-data.h>
#include <libexif/exif-utils.h>

#include <cstddef>
#include <memory>
#include <new>
#include <string>

namespace infer::vision {

int ExifOrientation(std::string_view exif) {
  constexpr std::size_t kMostBytes = 1 << 16;  // libexif looks no further for a tag.
  if (exif.starts_with(kExifPrefix)) exif.remove_prefix(kExifPrefix.size());
  const std::string bytes = std::string(kExifPrefix).append(exif.substr(0, kMostBytes));

  const std::unique_ptr<ExifData, void (*)(ExifData*)> data(exif_data_new(), exif_data_unref);
  if (!data) throw std::bad_alloc();
  exif_data_unset_option(data.get(), EXIF_DATA_OPTION_FOLLOW_SPECIFICATION);  // It adds tags.
  exif_data_load_data(data.get(), reinterpret_cast<const unsigned char*>(bytes.data()),
                      static_cast<unsigned>(bytes.size()));
  // The second directory may have an orientation too, which is the thumbnail's.
  const ExifEntry* entry = exif_content_get_entry(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
  if (entry == nullptr || entry->size < exif_format_get_size(entry->format)) return 0;
  const ExifByteOrder order = exif_data_get_byte_order(data.get());
  ExifLong value = 0;
  if (entry->format == EXIF_FORMAT_SHORT) value = exif_get_short(entry->data, order);
  if (entry->format == EXIF_FORMAT_LONG) value = exif_get_long(entry->data, order);
  return value <= 8 ? static_cast<int>(value) : 0;
}

}  // namespace infer::vision
