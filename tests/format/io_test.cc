#include <cmath>
#include <cstdint>

#include "tests/support/files.hpp"

namespace infer::test {
namespace {

using namespace std::string_literals;

std::string Npy(std::string_view descr, std::string_view shape, std::string_view data,
                bool fortran = false) {
  const std::string header =
      fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': ({}), }}\n", descr,
                  fortran ? "True" : "False", shape);
  return ("\x93NUMPY\1\0"s + static_cast<char>(header.size()) + '\0' + header).append(data);
}

class IoTest : public ::testing::Test {
 protected:
  Floats Read(std::string_view npy) {
    ReadNpy(dir_.Write("a.npy", npy), blob_);
    return Values(blob_);
  }

  TempDir dir_;
  Blob blob_;
};

TEST_F(IoTest, WritesNpyAsNumpyDoes) {
  blob_.Reshape({3});
  Set(blob_, {1, 2, 3});
  WriteNpy(dir_.path() / "a.npy", blob_);
  const std::string dict = "{'descr': '<f4', 'fortran_order': False, 'shape': (3,), }";
  EXPECT_EQ(dir_.Read("a.npy"),
            "\x93NUMPY\1\0v\0"s + fmt::format("{:117}\n", dict) + Raw(Floats{1, 2, 3}));
}

TEST_F(IoTest, NpyKeepsEveryShape) {
  for (const Shape& shape : {Shape{}, Shape{0, 3}, Shape{2, 1, 3, 1, 2}}) {
    Blob blob(shape);
    Set(blob, Ramp(blob.count(), 1));
    WriteNpy(dir_.path() / "a.npy", blob);
    ReadNpy(dir_.path() / "a.npy", blob_);
    EXPECT_EQ(blob_.shape(), shape);
    EXPECT_EQ(Values(blob_), Values(blob));
  }
}

TEST_F(IoTest, ReadsOtherNpyTypesAndOrders) {
  EXPECT_THAT(Read(Npy("<f8", "2,", Raw<double>({0.5, -2}))), ElementsAre(0.5, -2));
  EXPECT_THAT(Read(Npy("|u1", "2L,", "\xFF\x01")), ElementsAre(255, 1));
  EXPECT_THAT(Read(Npy(">i2", "1,", "\xFF\xFE")), ElementsAre(-2));
  EXPECT_THAT(Read(Npy("<f2", "3,", Raw<std::uint16_t>({0xC100, 0x0001, 0x7C00}))),
              ElementsAre(-2.5, std::ldexp(1, -24), INFINITY));
  EXPECT_THAT(Read(Npy("<f4", "2, 3", Raw(Floats{0, 3, 1, 4, 2, 5}), true)), Near(Ramp(6)));
}

TEST_F(IoTest, RefusesBrokenNpyAndKeepsTheBlob) {
  const std::string good = Npy("<f4", "2,", Raw(Floats{1, 2}));
  Read(good);
  for (std::size_t size = 0; size < good.size(); ++size) {
    EXPECT_THAT(ErrorOf([&] { Read(good.substr(0, size)); }), HasSubstr("a.npy: ")) << size;
  }
  EXPECT_THAT(ErrorOf([&] { Read(Npy("<c8", "1,", "12345678")); }), HasSubstr("'<c8'"));
  EXPECT_THAT(ErrorOf([&] { Read(Npy("<f4", "99999, 99999", "")); }), HasSubstr("limit"));
  EXPECT_THAT(Values(blob_), ElementsAre(1, 2));
}

TEST_F(IoTest, AFailedWriteIsAnErrorAndLeavesNothing) {
  blob_.Reshape({1});
  EXPECT_THAT(ErrorOf([&] { WriteNpy("/dev/full", blob_); }), HasSubstr("No space left"));
  std::filesystem::create_directory(dir_.path() / "folder");
  EXPECT_THAT(ErrorOf([&] { WriteNpy(dir_.path() / "folder", blob_); }),
              HasSubstr("folder: cannot write"));
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(dir_.path()), {}), 1);
}

TEST_F(IoTest, ReadsAMeanFileWithALegacyShape) {
  const std::string shape =
      NumberField(1, 1) + NumberField(2, 2) + NumberField(3, 1) + NumberField(4, 1);
  ReadBinaryProto(dir_.Write("mean", shape + BytesField(5, Raw(Floats{3, 4}))), blob_);
  EXPECT_THAT(blob_.shape(), ElementsAre(1, 2, 1, 1));
  EXPECT_THAT(Values(blob_), ElementsAre(3, 4));
  EXPECT_THAT(ErrorOf([&] { ReadBinaryProto(dir_.Write("mean", shape), blob_); }),
              HasSubstr("needs 2 values, but the file has 0"));
}

TEST_F(IoTest, ReadsLabelsAsEditorsSaveThem) {
  for (const std::string& text : {"a\n\né"s, "\xEF\xBB\xBF"s + "a\r\n\r\né \r\n\r\n \r\n",
                                  "a\r\r\xE9\r"s, "\xFF\xFE"s + "a\0\n\0\n\0\xE9\0\n\0"s}) {
    EXPECT_THAT(ReadLabels(dir_.Write("labels", text)), ElementsAre("a", "", "é")) << text;
  }
  EXPECT_THAT(ErrorOf([&] { ReadLabels(dir_.Write("labels", "\n\n")); }),
              HasSubstr("only blank lines"));
}

}  // namespace
}  // namespace infer::test
