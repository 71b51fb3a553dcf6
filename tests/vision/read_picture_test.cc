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

/// Adds EXIF data that holds a whole JPEG as its thumbnail. Orientation 6 is a turn to the right.
std::string WithExif(const std::string& jpeg, int orientation = 6) {
  const std::string exif =
      "Exif\0\0"s + Tiff({{kOrientation, orientation}}) + Encode(".jpg", Noise(8, 8));
  const std::size_t length = exif.size() + 2;
  return "\xFF\xD8\xFF\xE1"s + static_cast<char>(length >> 8) + static_cast<char>(length) + exif +
         jpeg.substr(2);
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

TEST_F(ReadPictureTest, TurnsThePictureUpright) {
  const std::string jpeg = Encode(".jpg", colour_);
  cv::Mat upright;
  cv::rotate(Read(jpeg), upright, cv::ROTATE_90_CLOCKWISE);
  EXPECT_TRUE(SamePixels(Read(WithExif(jpeg)), upright));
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
