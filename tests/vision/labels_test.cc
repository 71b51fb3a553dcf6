// Runs classify with labels as people save them.

#include <nlohmann/json.hpp>

#include "tests/vision/program.hpp"

namespace infer::vision_test {
namespace {

/// The echo model's best class is 2.
class ClassifyLabels : public Classify {
 protected:
  Words With(std::string_view labels, Words words = {}) {
    words.insert(words.end(), {picture_, "-top", "1", "-labels", scratch_.Write("names", labels)});
    return words;
  }

  std::string picture_ = UseEchoModel();
};

TEST_F(ClassifyLabels, MayBeNumberedOrATable) {
  const Outcome numbered = Run(With("2 Bag\n0 Coat\n1 Dress\n"));
  EXPECT_EQ(numbered.out, "30.0000 - \"2 Bag\"\n");
  EXPECT_THAT(numbered.err, Mentions("names: the lines are taken in the order of their numbers"));
  EXPECT_EQ(Run(With("{0: 'Coat',\n 1: 'Dress',\n 2: 'Bag'}")).out, "30.0000 - \"Bag\"\n");
  ExpectRefusal(With(R"(["Coat", "Bag"])"), 1, Mentions("names has 2 labels", "3 classes"));
}

TEST_F(ClassifyLabels, TakeAnEncodingOrWarnWithoutIt) {
  const std::string gbk = "a\nb\n\xB0\xFC\n";
  const Outcome without = Run(With(gbk));
  EXPECT_EQ(without.status, 0);
  EXPECT_EQ(without.out, "30.0000 - \"°ü\"\n");
  EXPECT_THAT(without.err, Mentions("classify: warning: ", "names:3: ", "-encoding"));
  const Outcome with = Run(With(gbk, {"-encoding", "gbk", "-json"}));
  EXPECT_EQ(nlohmann::json::parse(with.out)[0]["predictions"][0]["label"], "包");
  EXPECT_THAT(with.err, testing::Not(Mentions("warning")));
  ExpectRefusal(With(gbk, {"-encoding", "utf-8"}), 1, Mentions("names:3: ", "not utf-8"));
  ExpectRefusal({picture_, "-encoding", "klingon"}, 2, Mentions("-encoding", "klingon"));
}

}  // namespace
}  // namespace infer::vision_test
