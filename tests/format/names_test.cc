// A prototxt's names are bytes, in whatever encoding its author's editor used.

#include "tests/support/files.hpp"

namespace infer::test {
namespace {

constexpr char kGbk[] = "\xC8\xAB\xC1\xAC";  // 全连

/// A layer that multiplies one value by one weight.
std::string Product(const std::string& name, const std::string& bottom, const std::string& top) {
  return fmt::format(R"(layer {{ name: "{}" type: "InnerProduct" bottom: "{}" top: "{}"
                                inner_product_param {{ num_output: 1 bias_term: false }} }})",
                     name, bottom, top);
}

std::string Stored(const std::string& name, float weight) {
  return StoredLayer(name, {BlobProto({1, 1}, {weight})});
}

/// What the layers give for an input "x" of 1.
float Result(const std::string& layers, const std::string& weights) {
  Net net = Net::FromMemory(Input("x", {1, 1}) + layers, Bytes(weights));
  Set(*net.input_blobs()[0], {1});
  return Values(*net.Forward()[0])[0];
}

TEST(Names, MatchTheCaffemodelsByteForByte) {
  EXPECT_EQ(Result(Product(kGbk, "x", "y"), Stored(kGbk, 3)), 3);
  EXPECT_EQ(Result("# d\xE9j\xE0 vu\n" + Product("全连", "x", "y"), Stored("全连", 3)), 3);
}

TEST(Names, AreSavedAsTheyAreWritten) {
  const TempDir dir;
  const std::string layer = Product(kGbk, "x", kGbk);
  const Net net = Net::FromMemory(Input("x", {1, 1}) + layer, Bytes(Stored(kGbk, 3)));
  EXPECT_THAT(net.output_names(), ElementsAre(kGbk));
  net.SaveWeights(dir.path() / "saved");
  EXPECT_THAT(dir.Read("saved"), HasSubstr(kGbk));
  EXPECT_EQ(Result(layer, dir.Read("saved")), 3);
}

TEST(Names, MatchThoseThatWereSavedConvertedToUtf8) {
  EXPECT_EQ(Result(Product(kGbk, "x", "y"), Stored("È«Á¬", 3)), 3);
  EXPECT_EQ(Result("# \xE9\n" + Product("é", "x", "y"), Stored("Ã©", 3)), 3);
  // A byte that Windows-1252 lacks, anywhere in the prototxt, made all of it Latin-1.
  EXPECT_EQ(Result(Product("\x80", "x", "y"), Stored("€", 3)), 3);
  EXPECT_EQ(Result("# \x81\n" + Product("\x80", "x", "y"), Stored("\xC2\x80", 3)), 3);
}

TEST(Names, TheExactOneWinsOverTheConvertedOne) {
  EXPECT_EQ(Result(Product("\xE9", "x", "y"), Stored("\xE9", 3) + Stored("é", 5)), 3);
  EXPECT_EQ(Result(Product("\xE9", "x", "y") + Product("é", "y", "z"),
                   Stored("é", 5) + Stored("\xE9", 3)),
            15);
}

TEST(Names, AreEscapedInErrors) {
  EXPECT_THAT(ErrorOf([] { Result(Product("a\xFF", "x", "y"), Stored("b\xFE", 3)); }),
              AllOf(HasSubstr(R"(no weights for layer "a\xff")"), HasSubstr(R"("b\xfe")")));
}

}  // namespace
}  // namespace infer::test
