#include <cmath>

#include "tests/support/nets.hpp"

namespace infer::test {
namespace {

using namespace std::string_literals;

Params Parse(std::string_view text) { return Params::Parse(text, "f"); }

TEST(Params, ReadsEverySpellingOfProtobufText) {
  const Params params = Parse(R"(
    a: 0x1F; b: -010, c: 1.5e1f d: -inf  # a comment
    e: True f: 0 s: "x\n" 'y' list: [1, 2] list: 3 none: []
    block: < n: 1 > many [{ n: 2 }, { n: 3 }] by_name: AVE by_number: 1)");
  EXPECT_EQ(params.require<int>("a"), 31);
  EXPECT_EQ(params.require<int>("b"), -8);
  EXPECT_EQ(params.require<float>("c"), 15);
  EXPECT_EQ(params.require<double>("d"), -INFINITY);
  EXPECT_TRUE(params.require<bool>("e"));
  EXPECT_FALSE(params.require<bool>("f"));
  EXPECT_EQ(params.require<std::string>("s"), "x\ny");
  EXPECT_THAT(params.list<int>("list"), ElementsAre(1, 2, 3));
  EXPECT_EQ(params.block("block").get("n", 0), 1);
  EXPECT_EQ(params.blocks("many").at(1).get("n", 0), 3);
  EXPECT_EQ(params.block("absent").get("n", 7), 7);
  EXPECT_EQ(params.choice("by_name", {"MAX", "AVE"}, 0), 1);
  EXPECT_EQ(params.choice("by_number", {"MAX", "AVE"}, 0), 1);
}

TEST(Params, NamesTheLineAndTheValueOfAWrongType) {
  const auto error = [](std::string_view text) {
    return ErrorOf([&] { Parse(text).get("n", 0); });
  };
  EXPECT_THAT(error("\nn: 1.5"), HasSubstr(R"(f:2: "n" must be a whole number)"));
  EXPECT_THAT(error("n: 4294967296"), HasSubstr("not 4294967296"));
  EXPECT_THAT(error("n: '3'"), HasSubstr(R"(not the string "3")"));
  EXPECT_THAT(error("n { }"), HasSubstr("not a block"));
  EXPECT_EQ(error("n: 1\nn: 2"), R"(f:2: "n" may be given only once, and already is on line 1)");
  EXPECT_EQ(ErrorOf([] { Parse("p: MEAN").choice("p", {"MAX", "AVE"}, 0); }),
            R"(f:1: "p" must be one of MAX, AVE, not MEAN)");
}

TEST(Params, SuggestsWhatAFieldWasMeantToBe) {
  const Params params = Parse("b {\n strde: 2 }");
  params.block("b").get("stride", 1);
  EXPECT_EQ(ErrorOf([&] { params.RejectUnread(); }),
            R"(f:2: unknown field "strde"; did you mean "stride"?)");
  EXPECT_EQ(ErrorOf([] { Parse("\nnum_outputs: 2").require<int>("num_output"); }),
            R"(f:2: "num_output" is required; is "num_outputs" meant to be "num_output"?)");
  params.Ignore({"b"});
  EXPECT_NO_THROW(params.RejectUnread());
}

TEST(Params, PointsAtBrokenSyntax) {
  const auto error = [](std::string_view text) { return ErrorOf([&] { Parse(text); }); };
  EXPECT_EQ(error("a {\n b: 1"), R"(f:1: the "a" block that opens here lacks its closing "}")");
  EXPECT_EQ(error("a: 1\n}"), "f:2: expected a field's name, but found `}`");
  EXPECT_THAT(error("a 1"), HasSubstr(R"(expected ":" or "{" after "a")"));
  EXPECT_THAT(error("a:"), HasSubstr("the end of the file"));
  EXPECT_THAT(error("a: [1 2]"), HasSubstr(R"(expected "," or "]")"));
  EXPECT_THAT(error("\na: 'open\n"), HasSubstr("f:2:"));
  EXPECT_THAT(error("\n\na: “x”"), HasSubstr("f:3: a character that is not ASCII"));
  std::string deep;
  for (int i = 0; i < 100000; ++i) deep += "a{";
  EXPECT_THAT(error(deep), HasSubstr("nest more than 32 deep"));
}

TEST(Params, ReadsTextAsEditorsSaveIt) {
  for (const std::string& text :
       {"\xEF\xBB\xBFs: 'é'\r\n"s, "# \xE9\r\xA0s: 'é'\r"s,
        "\xC2\xA0s:\xC2\xA0'é' # it's\n\xC2\xA0"s, "\xFF\xFEs\0:\0'\0\xE9\0'\0"s,
        "\xFE\xFF\0s\0:\0'\0\xE9\0'"s, "s\0:\0'\0\xE9\0'\0"s}) {
    EXPECT_EQ(Parse(text).require<std::string>("s"), "é") << text;
  }
  EXPECT_EQ(Parse("s: 'a\xC2\xA0'").require<std::string>("s"), "a\xC2\xA0");
  EXPECT_THAT(ErrorOf([] { Parse("\xFF\xFEs\0:"s); }), HasSubstr("UTF-16LE text, but is damaged"));
}

}  // namespace
}  // namespace infer::test
