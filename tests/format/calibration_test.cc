#include "src/format/calibration.hpp"

#include "tests/support/files.hpp"

namespace infer::test {
namespace {

using ::testing::AllOf;
using ::testing::StartsWith;

constexpr std::string_view kText = R"(calibration_version: 1
layer { name: "a" definition: "00000000000000ff" weights: "8000000000000001" fp32: true
  top { index: 0
    low: [-1, 0]
    high: [0.1, 3e+38]
    mean: [1e-40, 2] } }
layers: 1
)";

std::string Replaced(std::string_view from, std::string_view to) {
  std::string text(kText);
  return text.replace(text.find(from), from.size(), to);
}

std::string ErrorOfParsing(std::string_view text) {
  return ErrorOf([&] { format::ParseCalibration(text, "file"); });
}

TEST(CalibrationFile, IsWrittenAsItWasRead) {
  EXPECT_EQ(format::FormatCalibration(format::ParseCalibration(kText, "file"), "one\ntwo"),
            "# one\n# two\n" + std::string(kText));
}

TEST(CalibrationFile, KeepsAnyName) {
  const std::string name = "\"\\\n\xff#}";
  const std::string text = format::FormatCalibration({"", {{name}}}, "");
  EXPECT_EQ(format::ParseCalibration(text, "file").layers.at(0).name, name);
}

TEST(CalibrationFile, IsRefusedWhereverItIsCutOff) {
  for (std::size_t length = 0; length + 1 < kText.size(); ++length)
    EXPECT_THAT(ErrorOfParsing(kText.substr(0, length)), StartsWith("file")) << length;
}

TEST(CalibrationFile, NamesThePlaceAndTheCauseOfAFault) {
  EXPECT_THAT(ErrorOfParsing(Replaced("version: 1", "version: 2")),
              HasSubstr("reads version 1, not 2"));
  EXPECT_THAT(ErrorOfParsing(Replaced("-1, 0", "1, 0")),
              AllOf(StartsWith("file:4"), HasSubstr("above its high")));
  EXPECT_THAT(ErrorOfParsing(Replaced("-1, 0", "-1")), HasSubstr("one value for each channel"));
  EXPECT_THAT(ErrorOfParsing(Replaced("0.1", "inf")),
              AllOf(StartsWith("file:5"), HasSubstr("not finite")));
  EXPECT_THAT(ErrorOfParsing(Replaced("ff", "fg")), HasSubstr("hexadecimal"));
  EXPECT_THAT(ErrorOfParsing(Replaced("fp32", "fp23")), HasSubstr("fp23"));
  EXPECT_THAT(ErrorOfParsing(Input("x", {1})), HasSubstr("no calibration file"));
}

}  // namespace
}  // namespace infer::test
