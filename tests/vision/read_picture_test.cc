#include <fmt/format.h>
#include <zlib.h>

#include <map>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include "tests/vision/support.hpp"

namespace infer::vision_test {
namespace {

using namespace std::string_literals;

/// A big-endian TIFF directory of 16-bit values, by tag.
std::string Tiff(const std::map<int, int>& tags) {
  const auto two_bytes = [](int n) {
    return std::string{static_cast<char>(n >> 8), static_cast<char>(n)};
  };
  std::string tiff = "MM\0*\0\0\0\x08"s + two_bytes(static_cast<int>(tags.size()));
  for (const auto& [tag, value] : tags) {
    tiff += two_bytes(tag) + "\0\3\0\0\0\1"s + two_bytes(value) + "\0\0"s;
  }
  return tiff + "\0\0\0\0"s;
}

constexpr int kOrientation = 274;

std::string BigEndian(std::size_t value, int size) {
  std::string bytes;
  while (size-- > 0) bytes += static_cast<char>(value >> (8 * size));
  return bytes;
}

std::string App1(const std::string& body) {
  return "\xFF\xE1" + BigEndian(body.size() + 2, 2) + body;
}

/// Adds EXIF data that holds a whole JPEG as its thumbnail. Orientation 6 is a turn to the right.
std::string WithExif(std::string jpeg, int orientation = 6, std::size_t at = 2) {
  return jpeg.insert(
      at, App1("Exif\0\0"s + Tiff({{kOrientation, orientation}}) + Encode(".jpg", Noise(8, 8))));
}

std::string PngChunk(const std::string& type, const std::string& data) {
  const std::string body = type + data;
  const auto* bytes = reinterpret_cast<const Bytef*>(body.data());
  return BigEndian(data.size(), 4) + body + BigEndian(crc32_z(0, bytes, body.size()), 4);
}

cv::Mat Grey(int height, const std::vector<unsigned char>& values) {
  cv::Mat colour;
  cv::cvtColor(cv::Mat(values).reshape(1, height), colour, cv::COLOR_GRAY2BGR);
  return colour;
}

/// What the rows 1 2 3 and 4 5 6 look like once they are upright.
cv::Mat Turned(int orientation) {
  const std::vector<std::vector<unsigned char>> values = {
      {1, 2, 3, 4, 5, 6}, {3, 2, 1, 6, 5, 4}, {6, 5, 4, 3, 2, 1}, {4, 5, 6, 1, 2, 3},
      {1, 4, 2, 5, 3, 6}, {4, 1, 5, 2, 6, 3}, {6, 3, 5, 2, 4, 1}, {3, 6, 2, 5, 1, 4}};
  return Grey(orientation > 4 ? 3 : 2, values.at(orientation - 1));
}

class ReadPictureTest : public testing::Test {
 protected:
  cv::Mat Read(std::string_view bytes) { return ReadPicture(scratch_.Write("picture", bytes)); }

  std::string Refusal(std::string_view bytes) {
    return ErrorOf([&] { Read(bytes); });
  }

  /// Each ends with the marker of its end.
  std::vector<std::string> JpegsAndPng() const {
    return {Encode(".jpg", colour_), Encode(".jpg", colour_, {cv::IMWRITE_JPEG_PROGRESSIVE, 1}),
            Encode(".jpg", colour_, {cv::IMWRITE_JPEG_RST_INTERVAL, 1}),
            WithExif(Encode(".jpg", colour_)), Encode(".png", colour_)};
  }

  Scratch scratch_;
  cv::Mat colour_ = Noise(18, 24);
};

TEST_F(ReadPictureTest, GivesPlainColourForGreyAndAlpha) {
  const cv::Mat grey = Noise(18, 24, 1);
  const cv::Mat translucent = Noise(18, 24, 4);
  cv::Mat expected;
  cv::cvtColor(grey, expected, cv::COLOR_GRAY2BGR);
  EXPECT_TRUE(SamePixels(Read(Encode(".png", grey)), expected));
  cv::cvtColor(translucent, expected, cv::COLOR_BGRA2BGR);
  EXPECT_TRUE(SamePixels(Read(Encode(".png", translucent)), expected));
}

TEST_F(ReadPictureTest, WarnsOfADrawingThatIsOnlyInAlpha) {
  const auto warnings = [&](std::string_view bytes) {
    return ReadPictureFile(scratch_.Write("picture", bytes)).warnings;
  };
  const auto warns = testing::ElementsAre(Mentions("picture: ", "only in the alpha channel"));
  for (const cv::Scalar& ink :
       {cv::Scalar(0, 0, 0), cv::Scalar(255, 255, 255), cv::Scalar(0, 0, 200)}) {
    cv::Mat drawing(18, 24, CV_8UC4, ink);
    EXPECT_THAT(warnings(Encode(".png", drawing)), testing::IsEmpty()) << "nothing is drawn";
    drawing.row(9) = ink + cv::Scalar(0, 0, 0, 255);
    cv::Mat deep;
    drawing.convertTo(deep, CV_16U, 257);
    for (const std::string& file :
         {Encode(".png", drawing), Encode(".png", deep), Encode(".tiff", drawing)})
      EXPECT_THAT(warnings(file), warns) << ink;
    drawing.row(9) = cv::Scalar(90, 90, 90, 255);
    EXPECT_THAT(warnings(Encode(".png", drawing)), testing::IsEmpty()) << "it shows in the colours";
  }
  EXPECT_THAT(warnings("P7\nWIDTH 2\nHEIGHT 1\nDEPTH 2\nMAXVAL 1\nENDHDR\n\0\0\0\1"s), warns);
  EXPECT_THAT(warnings(Encode(".jpg", cv::Mat::zeros(8, 8, CV_8UC3))), testing::IsEmpty());
}

TEST_F(ReadPictureTest, GivesTheSamePixelsFor16Bits) {
  for (const char* format : {".png", ".tiff", ".pnm"}) {
    for (const cv::Mat& plain : {colour_, Noise(18, 24, 1)}) {
      for (const int factor : {256, 257}) {
        cv::Mat deep;
        plain.convertTo(deep, CV_16U, factor);
        EXPECT_TRUE(SamePixels(Read(Encode(format, deep)), Read(Encode(".png", plain))))
            << format << " " << plain.channels() << " " << factor;
      }
    }
  }
}

TEST_F(ReadPictureTest, ScalesAnyMaximumOfANetpbmFile) {
  for (const int maximum : {5, 15, 100, 255, 260, 1020, 4095, 65535}) {
    std::string binary;
    std::string text;
    for (const int sample : {0, maximum / 5, maximum}) {
      binary += BigEndian(sample, maximum > 255 ? 2 : 1);
      text += fmt::format("{}\n", sample);
    }
    const auto pnm = [&](char kind, int width) {
      return fmt::format("P{}\n# 1 2\n{} 1\n{}\n", kind, width, maximum);
    };
    const auto pam = [&](int width, int depth, const char* type) {
      return fmt::format(
          "P7\nWIDTH {}\nHEIGHT 1\n# DEPTH 9\nDEPTH {}\nMAXVAL {}\nTUPLTYPE {}\nENDHDR\n", width,
          depth, maximum, type);
    };
    for (const std::string& file :
         {pnm('5', 3) + binary, pnm('2', 3) + text, pam(3, 1, "GRAYSCALE") + binary})
      EXPECT_TRUE(SamePixels(Read(file), Grey(1, {0, 51, 255}))) << file;
    for (const std::string& file :
         {pnm('6', 1) + binary, pnm('3', 1) + text, pam(1, 3, "RGB") + binary,
          pam(1, 4, "RGB_ALPHA") + binary + BigEndian(0, 2)})
      EXPECT_TRUE(SamePixels(Read(file), cv::Mat(1, 1, CV_8UC3, {255, 51, 0}))) << file;
  }
  EXPECT_TRUE(SamePixels(Read("P7\nWIDTH 2\nHEIGHT 1\nDEPTH 2\nMAXVAL 1\nENDHDR\n\1\0\0\1"s),
                         Grey(1, {255, 0})));
}

TEST_F(ReadPictureTest, RefusesANetpbmFileThatDoesNotFitItsHeader) {
  EXPECT_THAT(Refusal("P5 1 1 15 \x10"), Mentions("a sample is 16, but the maximum is 15"));
  for (const char* file : {"P5 2 1 1023 \1\1\1", "P2 2 1 15 10", "P6 4000000000 4000000000 7 1"})
    EXPECT_THAT(Refusal(file), Mentions("picture: ", "ends too early")) << file;
  EXPECT_THAT(Refusal("P2 1 1 15 x"), Mentions("in place of a number"));
  EXPECT_THAT(Refusal("P5 1 1 0 \1"), Mentions("a maximum of 0"));
  EXPECT_THAT(Refusal("P7 WIDTH 1 HEIGHT 1 DEPTH 5 MAXVAL 1 ENDHDR "), Mentions("5 channels"));
}

TEST_F(ReadPictureTest, TurnsThePictureUpright) {
  const std::string jpeg = Encode(".jpg", colour_);
  cv::Mat upright;
  cv::rotate(Read(jpeg), upright, cv::ROTATE_90_CLOCKWISE);
  EXPECT_TRUE(SamePixels(Read(WithExif(jpeg)), upright));
}

TEST_F(ReadPictureTest, FindsExifAnywhereInAJpeg) {
  const std::string jpeg = Encode(".jpg", colour_);
  cv::Mat upright;
  cv::rotate(Read(jpeg), upright, cv::ROTATE_90_CLOCKWISE);
  for (const std::string& first : {App1("http://ns.adobe.com/xap/1.0/\0<x:xmpmeta/>"s),
                                   App1("Exif\0\0"s + Tiff({{296, 2}})), App1("Exif\0\0junk"s)}) {
    EXPECT_TRUE(SamePixels(Read(WithExif(jpeg).insert(2, first)), upright)) << first;
  }
  for (const std::size_t at : {jpeg.find("\xFF\xC0"), jpeg.find("\xFF\xDA"), jpeg.size() - 2})
    EXPECT_TRUE(SamePixels(Read(WithExif(jpeg, 6, at)), upright)) << at;
  EXPECT_TRUE(SamePixels(Read(jpeg + WithExif(jpeg)), Read(jpeg))) << "another picture's";
  EXPECT_TRUE(SamePixels(Read(WithExif(jpeg, 9)), Read(jpeg)));
}

TEST_F(ReadPictureTest, FindsExifBeforeOrAfterThePixelsOfAPng) {
  const std::string png = Encode(".png", Turned(1));
  for (int turn = 1; turn <= 8; ++turn) {
    for (const char* before : {"IDAT", "IEND"}) {
      const std::string exif = PngChunk("eXIf", Tiff({{kOrientation, turn}}));
      EXPECT_TRUE(
          SamePixels(Read(std::string(png).insert(png.find(before) - 4, exif)), Turned(turn)))
          << turn << before;
    }
  }
}

TEST_F(ReadPictureTest, TurnsATiffOnce) {
  for (int turn = 1; turn <= 8; ++turn) {
    // Grey pixels, which follow the directory.
    std::map<int, int> tags = {
        {256, 3}, {257, 2}, {258, 8}, {262, 1}, {273, 98}, {kOrientation, turn}, {279, 6}};
    EXPECT_TRUE(SamePixels(Read(Tiff(tags) + "\1\2\3\4\5\6"), Turned(turn))) << turn;

    tags[273] = 172;
    std::string big = "MM\0+\0\x08\0\0"s + BigEndian(16, 8) + BigEndian(tags.size(), 8);
    for (const auto& [tag, value] : tags) {
      big += BigEndian(tag, 2) + BigEndian(3, 2) + BigEndian(1, 8) + BigEndian(value, 2) +
             BigEndian(0, 6);
    }
    EXPECT_TRUE(SamePixels(Read(big + BigEndian(0, 8) + "\1\2\3\4\5\6"), Turned(turn))) << turn;
  }
}

TEST_F(ReadPictureTest, TurnsAWebpAsAJpeg) {
  if (!cv::haveImageWriter(".webp")) GTEST_SKIP() << "this OpenCV has no WebP";
  const auto chunk = [](const std::string& name, const std::string& data) {
    const std::string size = {static_cast<char>(data.size()), static_cast<char>(data.size() >> 8),
                              0, 0};
    return name + size + data;
  };
  const std::string jpeg = Encode(".jpg", colour_);
  const std::string lossless = Encode(".webp", Read(jpeg), {cv::IMWRITE_WEBP_QUALITY, 101});
  // The flag for EXIF, then the width and the height, less one.
  const std::string head =
      "WEBP" + chunk("VP8X", "\x08\0\0\0\x17\0\0\x11\0\0"s) + lossless.substr(12);
  for (int turn = 1; turn <= 8; ++turn) {
    const std::string webp = chunk("RIFF", head + chunk("EXIF", Tiff({{kOrientation, turn}})));
    EXPECT_TRUE(SamePixels(Read(webp), Read(WithExif(jpeg, turn)))) << turn;
  }
}

TEST_F(ReadPictureTest, DoesNotDarkenATranslucentTiff) {
  // One pixel of 8-bit RGB with unassociated alpha, at byte 110.
  const std::string head =
      Tiff({{256, 1}, {257, 1}, {258, 8}, {262, 2}, {273, 110}, {277, 4}, {279, 4}, {338, 2}});
  EXPECT_TRUE(SamePixels(Read(head + "\x1E\x14\x0A\x80"), cv::Mat(1, 1, CV_8UC3, {10, 20, 30})));
}

TEST_F(ReadPictureTest, RefusesATruncationAtEveryByte) {
  for (const std::string& whole : JpegsAndPng()) {
    for (std::size_t size = 8; size < whole.size(); ++size) {
      ASSERT_THAT(Refusal(whole.substr(0, size)), Mentions("picture: truncated")) << size;
    }
    const std::size_t half = whole.size() / 2;
    EXPECT_THAT(Refusal(whole.substr(0, half) + std::string(half, '\0')), Mentions("truncated"));
  }
}

TEST_F(ReadPictureTest, IgnoresBytesAfterTheEnd) {
  for (const std::string& whole : JpegsAndPng()) {
    EXPECT_TRUE(SamePixels(Read(whole + "\xFF\xD8\xFF\xE1 half of another picture"), Read(whole)));
  }
}

TEST_F(ReadPictureTest, RefusesHalfOfAnyOtherFormat) {
  for (const char* format : {".bmp", ".tiff", ".ppm"}) {
    const std::string whole = Encode(format, colour_);
    EXPECT_THAT(Refusal(whole.substr(0, whole.size() / 2)), Mentions("picture: damaged")) << format;
  }
}

TEST_F(ReadPictureTest, NamesTheFileAndTheCause) {
  EXPECT_THAT(Refusal(""), Mentions("picture: the file is empty"));
  EXPECT_THAT(Refusal("<html>Not found</html>"), Mentions("picture: ", "not a picture"));
  EXPECT_THAT(Refusal("P6 900000 900000 255 "), Mentions("picture: ", "too large"));
  EXPECT_THAT(ErrorOf([&] { ReadPicture(scratch_.Path("gone.jpg")); }),
              Mentions("gone.jpg: ", "No such file"));
  EXPECT_THAT(ErrorOf([&] { ReadPicture(scratch_.Path("")); }), Mentions("Is a directory"));
}

TEST_F(ReadPictureTest, NamesAFormatThatItCannotRead) {
  const std::map<std::string, std::string> names = {
      {"GIF89a", "a GIF file that this OpenCV cannot read"},
      {"\0\0\0\x18"s + "ftypheic\0\0\0\0mif1heic"s, "a HEIC"},
      {"\0\0\0\x18"s + "ftypmif1\0\0\0\0mif1avif"s, "an AVIF"},
      {"\0\0\0\x18"s + "ftypisom\0\0\0\0isommp41"s, "video, not a picture"},
      {"\xFF\x0A", "a JPEG XL"},
      {"<?xml version='1.0'?>\n<!-- Drawn. -->\n<svg/>", "an SVG"},
      {"<!doctype html><html><svg/></html>", "a web page"},
      {"%PDF-1.7", "a PDF"},
      {"version https://git-lfs.github.com/spec/v1", "a Git LFS pointer"}};
  for (const auto& [start, name] : names)
    EXPECT_THAT(Refusal(start + std::string(64, '\0')), Mentions("picture: this is ", name));
}

TEST_F(ReadPictureTest, RefusesTooManyPixelsBeforeDecoding) {
  std::string png = Encode(".png", colour_);
  png.replace(16, 8, "\0\0\x4E\x20\0\0\x4E\x20"s);
  std::string jpeg = Encode(".jpg", colour_);
  jpeg.replace(jpeg.find("\xFF\xC0") + 5, 4, {0x4E, 0x20, 0x4E, 0x20});
  for (const std::string& file : {png, jpeg, Tiff({{256, 20'000}, {257, 20'000}})})
    EXPECT_THAT(Refusal(file), Mentions("its 400000000 pixels exceed the limit of 268435456"));
}

}  // namespace
}  // namespace infer::vision_test
