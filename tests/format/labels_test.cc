#include <fmt/ranges.h>

#include "tests/support/files.hpp"

namespace infer::test {
namespace {

using namespace std::string_literals;
using ::testing::ElementsAreArray;
using ::testing::IsEmpty;

class Labels : public ::testing::Test {
 protected:
  LabelFile Read(std::string_view text, const std::string& encoding = {}) {
    return ReadLabelFile(dir_.Write("labels", text), encoding);
  }

  std::string Refusal(std::string_view text, const std::string& encoding = {}) {
    return ErrorOf([&] { Read(text, encoding); });
  }

  TempDir dir_;
};

TEST_F(Labels, NumberedLinesComeInTheOrderOfTheirNumbers) {
  for (const char* form :
       {"{0} {1}", "{0}\t{1}", "{0}: {1}", "{0},{1}", "{0};{1}", "{0:03}.{1}", "{0}) {1}",
        "[{0}] {1}", "{0:4} - {1}", "{0}={1}", "{0}、{1}", "#{0} {1}", "class {0}: {1}", "{0}_{1}",
        R"("{0}","{1}")", "{1} {0}", "{1}\t{0}", "{1},{0}", "{1}: {0}"}) {
    for (const int first : {0, 1}) {
      const auto line = [&](int index, const char* name) {
        return fmt::format(fmt::runtime(form), first + index, name);
      };
      const LabelFile file =
          Read(line(2, "ant") + '\n' + line(0, "big bee") + '\n' + line(1, "cat") + '\n');
      EXPECT_THAT(file.labels, ElementsAre(line(0, "big bee"), line(1, "cat"), line(2, "ant")));
      EXPECT_THAT(file.warnings, ElementsAre(HasSubstr("in the order of their numbers"))) << form;
    }
  }
}

TEST_F(Labels, OtherLinesStayAsTheyAre) {
  const std::vector<std::vector<std::string>> files = {
      {"n01443537 goldfish", "n01440764 tench, Tinca tinca"},
      {"0 cat", "1 dog", "2 ant"},
      {"/a/abbey 0", "/a/alley 1"},
      {"747 airliner", "3 ring binder", "8 ball"},
      {"3 stars", "2 stars", "1 star"},
      {"digit 2", "digit 0", "digit 1"},
      {"2", "0", "1"},
      {"2nd", "1st", "3rd"},
      {"1 cat", "dog", "0 ant"},
      {"b.jpg 1", "a.jpeg 0"},
      {"1.jpg 7", "0.jpg 8"},
      {"[blank]", "a", "b"},
      {"{", "|", "}"},
      {"(", "'", ")"},
      {"(0, 2)", "(4, 6)"},
      {"[0, 18) child", "18+ adult"},
      {"('n01', 'tench')", "('n02', 'shark')"}};
  for (const std::vector<std::string>& lines : files) {
    const LabelFile file = Read(fmt::format("{}\n", fmt::join(lines, "\n")));
    EXPECT_THAT(file.labels, ElementsAreArray(lines));
    EXPECT_THAT(file.warnings, IsEmpty()) << lines[0];
  }
}

TEST_F(Labels, SortedNamesOfFoldersKeepTheirOrder) {
  const std::string folders = "0_a\n10_k\n1_b\n2_c\n3_d\n4_e\n5_f\n6_g\n7_h\n8_i\n9_j\n";
  EXPECT_EQ(Read(folders).labels.at(1), "10_k");
  EXPECT_THAT(Read(folders).warnings, ElementsAre(HasSubstr("in the file's order")));
  EXPECT_EQ(Read("0 a\n1 b\n10 k\n2 c\n3 d\n4 e\n5 f\n6 g\n7 h\n8 i\n9 j\n").labels.at(2), "2 c");
}

TEST_F(Labels, ABrokenNumberingIsPointedOut) {
  const LabelFile twice = Read("1 ant\n0 bee\n1 cat");
  EXPECT_THAT(twice.labels, ElementsAre("1 ant", "0 bee", "1 cat"));
  EXPECT_THAT(twice.warnings, ElementsAre(AllOf(HasSubstr("labels:3:"), HasSubstr("1 is given"))));
  EXPECT_THAT(Read("3 ant\n0 bee\n1 cat").warnings, ElementsAre(HasSubstr("2 is missing")));
}

TEST_F(Labels, MayBeJsonOrPython) {
  for (const char* text : {
           R"(["a/b", "it's", "é"])",
           "[\r\n \"a\\/b\",\r\n \"it's\",\r\n \"\\u00e9\"\r\n]\r\n",
           R"({"2": "é", "0": "a/b", "1": "it's"})",
           R"({"0": ["n01", "a/b"], "1": ["n02", "it's"], "2": ["n03", "é"]})",
           R"([["n01", "a/b"], ["n02", "it's"], ["n03", "é"]])",
           "// Ours.\n[[\"n01\", \"a/b\"], // One.\n[\"it's\"],\n[\"é\"]]",
           R"([[2, "é"], [0, "a/b"], [1, "it's"]])",
           R"({"é": 2, "a/b": 0, "it's": 1})",
           R"([{"id": 2, "name": "é"}, {"id": 0, "name": "a/b"}, {"id": 1, "name": "it's"}])",
           R"({"size": 224, "id2label": {"0": "a/b", "1": "it's", "2": "é"}})",
           R"({"animals": ["a/b", "it's", "é"]})",
           "{2: 'é',\n 0: 'a/b',\n 1: \"it's\"}",
           "# Ours.\nNAMES = {  # All.\n  0: u'a/b',  # One.\n  1: 'it\\'s',\n  2: '\\xe9',\n}\n",
           "0: 'a/b',\n1: \"it's\",\n2: 'é',\n",
           R"(['a/b', "it's", '\xc3\xa9'])",
           R"(CLASSES = ('a/b', "it's", '\u00e9',))",
       }) {
    const LabelFile file = Read(text);
    EXPECT_THAT(file.labels, ElementsAre("a/b", "it's", "é")) << text;
    EXPECT_THAT(file.warnings, IsEmpty()) << text;
  }
  EXPECT_THAT(Read("{0: 1, 1: 2}").labels, ElementsAre("1", "2"));
  EXPECT_THAT(Read("[5, 10, 2]").labels, ElementsAre("5", "10", "2"));
  EXPECT_THAT(Read(R"({"0": 1, "1": 2, "10": 0})").labels, ElementsAre("10", "0", "1"));
  EXPECT_THAT(Read(R"([["cat", "puss"], ['a "b"']])").labels, ElementsAre("cat, puss", "a \"b\""));
}

TEST_F(Labels, KeysAreNumbersAndNotText) {
  std::string text = "{";
  for (int i = 0; i <= 10; ++i) text += fmt::format("{0}: 'class {0}',", i);
  EXPECT_EQ(Read(text + "}").labels.at(2), "class 2");
}

TEST_F(Labels, KeysMayBeginAtOneOrHaveGaps) {
  const LabelFile from_one = Read("{2: 'b', 1: 'a'}");
  EXPECT_THAT(from_one.labels, ElementsAre("a", "b"));
  EXPECT_THAT(from_one.warnings, ElementsAre(HasSubstr("begin at 1")));
  const LabelFile sparse = Read("{1: 'a', 3: 'b'}");
  EXPECT_THAT(sparse.labels, ElementsAre("0", "a", "2", "b"));
  EXPECT_THAT(sparse.warnings, ElementsAre(HasSubstr("no label for class 0 and 1 more")));
}

TEST_F(Labels, ABrokenTableIsRefusedWithItsCause) {
  EXPECT_THAT(Refusal("\n['a',\n'b'\n'c']"), HasSubstr("labels:4: the file begins as JSON"));
  EXPECT_THAT(Refusal("[\"a\",\n\"b\","), HasSubstr("unexpected end of input"));
  EXPECT_THAT(Refusal("{0: 'a',\n1: 'b,\n2: 'c'}"), HasSubstr("labels:2: "));
  EXPECT_THAT(Refusal("{0: 'a', 0: 'b'}"), HasSubstr(R"(labels: the key "0" is given twice)"));
  EXPECT_THAT(Refusal("{'a': 0, 'b': 0}"), HasSubstr(R"(class 0 is both "a" and "b")"));
  EXPECT_THAT(Refusal(R"({"n01": "a", "n02": "b"})"), HasSubstr(R"("n01" is not a class number)"));
  EXPECT_THAT(Refusal(R"(["a", null])"), HasSubstr("expected a label, but found null"));
  EXPECT_THAT(Refusal(R"(["a\nb"])"), HasSubstr("class 0 has a line break"));
  EXPECT_THAT(Refusal(R"({"labels": []})"), HasSubstr("no labels"));
  EXPECT_THAT(Refusal("{99999999999: 'a'}"), HasSubstr("exceeds the limit"));
  EXPECT_THAT(Refusal("['a', " + std::string(100000, '[')), HasSubstr("exceeds the limit"));
}

TEST_F(Labels, TextThatIsNotUtf8GetsAWarningWithItsLine) {
  const LabelFile file = Read("a\r\n\xB0\xFC\r\n");
  EXPECT_THAT(file.labels, ElementsAre("a", "°ü"));
  EXPECT_THAT(file.warnings, ElementsAre(AllOf(HasSubstr("labels:2: "), HasSubstr("-encoding"))));
}

TEST_F(Labels, MayHaveAnyEncodingThatIconvKnows) {
  const LabelFile file = Read("a\r\n\xB0\xFC\r\n", "gbk");
  EXPECT_THAT(file.labels, ElementsAre("a", "包"));
  EXPECT_THAT(file.warnings, IsEmpty());
  EXPECT_THAT(Read("{0: '\x95\x5C'}", "cp932").labels, ElementsAre("表")) << "it ends in 0x5C";
  EXPECT_THAT(Read("\x05\x53", "UTF-16LE").labels, ElementsAre("包"));
  EXPECT_THAT(Read("ba", "cp1258").labels, ElementsAre("ba")) << "iconv waits for an accent";
  EXPECT_EQ(Read(std::string(20000, '\x80'), "cp1252").labels[0].size(), 60000U);
}

TEST_F(Labels, AByteOrderMarkWinsOverTheEncoding) {
  EXPECT_THAT(Read("\xEF\xBB\xBF包"s, "gbk").labels, ElementsAre("包"));
  EXPECT_THAT(Read("\xFF\xFE\x05\x53"s, "gbk").labels, ElementsAre("包"));
}

TEST_F(Labels, AWrongEncodingIsRefused) {
  EXPECT_THAT(Refusal("a\nb\n\xB0\n", "gbk"), HasSubstr("labels:3: this line is not gbk text"));
  EXPECT_THAT(Refusal("a", "klingon"), HasSubstr(R"(does not know the encoding "klingon")"));
}

}  // namespace
}  // namespace infer::test
