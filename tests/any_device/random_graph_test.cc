#include "tests/support/random_graph.hpp"

namespace infer::test {
namespace {

TEST(Plan, RandomGraphsGiveWhatThePlainLayersGive) { CheckRandomNets(300, RandomGraph); }

}  // namespace
}  // namespace infer::test
