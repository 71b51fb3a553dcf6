#include "src/vision/shared/netpbm.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>

#include "infer/error.hpp"

namespace infer::vision {
namespace {

constexpr std::string_view kSpaces = " \t\n\v\f\r";

/// Takes a file apart from its start.
class Reader {
 public:
  explicit Reader(std::string_view file) : rest_(file) {}

  /// Also takes the one blank that ends the word. Empty at the end of the file.
  std::string_view Word() {
    for (Take(rest_.find_first_not_of(kSpaces)); rest_.starts_with('#');
         Take(rest_.find_first_not_of(kSpaces))) {
      SkipLine();
    }
    const std::string_view word = Take(rest_.find_first_of(" \t\n\v\f\r#"));
    if (rest_.starts_with('#')) SkipLine();
    Take(1);
    return word;
  }

  std::uint32_t Number() {
    const std::string_view word = Word();
    const char* end = std::to_address(word.end());
    std::uint32_t number = 0;
    const auto parsed = std::from_chars(std::to_address(word.begin()), end, number);
    if (parsed.ec == std::errc() && parsed.ptr == end) return number;
    throw Error(word.empty() ? "damaged: the Netpbm file ends too early"
                             : "damaged: the Netpbm file has something else in place of a number");
  }

  std::uint32_t BigEndian(std::size_t size) {
    std::uint32_t value = 0;
    for (const unsigned char byte : Take(size)) value = value << 8 | byte;
    return value;
  }

  void SkipLine() { Take(rest_.find_first_of("\r\n")); }
  std::size_t left() const { return rest_.size(); }

 private:
  std::string_view Take(std::size_t size) {
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::string_view rest_;
};

struct Header {
  std::uint32_t width = 0;
  std::uint32_t height = 0;
  std::uint32_t channels = 0;
  std::uint32_t maximum = 0;
};

Header ReadPamHeader(Reader& reader) {
  Header header;
  for (std::string_view key = reader.Word(); !key.empty() && key != "ENDHDR"; key = reader.Word()) {
    if (key == "WIDTH") header.width = reader.Number();
    if (key == "HEIGHT") header.height = reader.Number();
    if (key == "DEPTH") header.channels = reader.Number();
    if (key == "MAXVAL") header.maximum = reader.Number();
  }
  return header;
}

/// Of 16 bits the high 8 are kept, as in every other format.
char Scaled(std::uint32_t sample, std::uint32_t maximum) {
  if (sample > maximum)
    throw Error(fmt::format("damaged: a sample is {}, but the maximum is {}", sample, maximum));
  return static_cast<char>(maximum == 0xFFFF ? sample >> 8
                                             : (sample * 255 + maximum / 2) / maximum);
}

}  // namespace

std::string RewriteNetpbm(std::string& file) {
  if (!file.starts_with('P')) return {};
  Reader reader(file);
  const std::string_view kind = reader.Word();
  const bool grey = kind == "P2" || kind == "P5";
  const bool pam = kind == "P7";
  if (!grey && !pam && kind != "P3" && kind != "P6") return {};
  const auto [width, height, channels, maximum] =
      pam ? ReadPamHeader(reader)
          : Header{reader.Number(), reader.Number(), grey ? 1U : 3U, reader.Number()};
  if (!pam && (maximum == 0xFF || maximum == 0xFFFF)) return {};
  if (width == 0 || height == 0 || channels == 0 || channels > 4 || maximum == 0 ||
      maximum > 0xFFFF) {
    throw Error(
        fmt::format("the Netpbm header gives {}x{} pixels of {} channels and a maximum of {}, but "
                    "a picture has "
                    "1 to 4 channels and a maximum from 1 to 65535",
                    height, width, channels, maximum));
  }
  const bool text = kind == "P2" || kind == "P3";
  const std::size_t sample_size = !text && maximum > 0xFF ? 2 : 1;  // The least, for text.
  const std::uint64_t pixels = std::uint64_t{width} * height;
  if (pixels > reader.left() / sample_size / channels)
    throw Error("damaged: the Netpbm file ends too early");

  const std::uint32_t colours = channels < 3 ? 1 : 3;
  std::string plain = fmt::format("P{}\n{} {}\n255\n", colours == 1 ? 5 : 6, width, height);
  std::string alpha;
  for (std::uint64_t pixel = 0; pixel < pixels; ++pixel) {
    for (std::uint32_t channel = 0; channel < channels; ++channel) {
      const std::uint32_t sample = text ? reader.Number() : reader.BigEndian(sample_size);
      (channel < colours ? plain : alpha) += Scaled(sample, maximum);
    }
  }
  file = std::move(plain);
  return alpha;
}

}  // namespace infer::vision
