#include <fstream>
#include <set>
#include <sstream>

#include "src/net/graph/builtin_types.hpp"
#include "tests/support/nets.hpp"

namespace infer::test {
namespace {

TEST(Manual, ListsExactlyTheBuiltInLayerTypes) {
  std::set<std::string> listed;
  std::ifstream manual(INFER_DOCS "/layers.md");
  for (std::string line; std::getline(manual, line) && line != "## Writing a layer";) {
    if (!line.starts_with("| ") || line.starts_with("| Type")) continue;
    std::istringstream cell(line.substr(1, line.find('|', 1) - 1));
    for (std::string type; cell >> type;) listed.insert(type.substr(0, type.find(',')));
  }
  layers::Registry registry;
  layers::RegisterAll(registry);
  std::set<std::string> built_in;
  for (const auto& entry : registry.factories) built_in.insert(entry.first);
  EXPECT_EQ(listed, built_in);
}

}  // namespace
}  // namespace infer::test
