#include "src/plan/memory.hpp"

#include "src/plan/passes.hpp"
#include "tests/support/harness.hpp"

namespace infer::test {
namespace {

using plan::ValueId;
using Space = plan::Placement::Space;

class PlanMemory : public ::testing::Test {
 protected:
  /// Values have 16 pixels, so that each channel of floats is one cache line.
  ValueId Add(plan::Primitive primitive, std::vector<ValueId> inputs, int channels = 4) {
    plan::Op op = plan::Op::Unary(std::move(primitive), 0, 0);
    op.inputs = std::move(inputs);
    return graph_.Add(op, {{.w = 16, .c = channels}});
  }

  void Output(ValueId value) { graph_.ops.push_back(plan::Op::Unary(plan::Output{0}, value, 0)); }

  plan::MemoryPlan Plan(plan::Reuse reuse = plan::Reuse::kByLifetime) const {
    return plan::PlanMemory(graph_, plan::Residuals::kKeep, {}, reuse);
  }

  plan::Graph graph_;
};

TEST_F(PlanMemory, AChainTakesTurnsInTwoRanges) {
  ValueId value = Add(plan::Input{0}, {});
  for (int i = 0; i < 5; ++i) value = Add(plan::Softmax{}, {value});
  Output(value);
  EXPECT_EQ(Plan().saved_bytes, 256);
  EXPECT_EQ(Plan().arena_bytes, 2 * 256);
  EXPECT_EQ(Plan(plan::Reuse::kNone).arena_bytes, 5 * 256);
}

TEST_F(PlanMemory, ElementwiseWorkOverwritesOnlyADeadOperandInTheArena) {
  const ValueId first = Add(plan::Affine{}, {Add(plan::Input{0}, {})});
  const ValueId second = Add(plan::Affine{}, {first});
  const ValueId third = Add(plan::Affine{}, {second});
  Output(Add(plan::Eltwise{}, {second, third}));
  const plan::MemoryPlan memory = Plan();
  EXPECT_EQ(memory.values[first].space, Space::kArena);
  EXPECT_EQ(memory.values[second], memory.values[first]);
  EXPECT_NE(memory.values[third], memory.values[second]);
}

TEST_F(PlanMemory, PartsOfASavedConcatAreComputedInPlace) {
  const ValueId x = Add(plan::Restore{3}, {});
  const ValueId a = Add(plan::Softmax{}, {Add(plan::Slice{1}, {x}, 3)}, 3);
  const ValueId b = Add(plan::Softmax{}, {x});
  Add(plan::Save{}, {Add(plan::Concat{}, {a, b}, 7)}, 7);
  const plan::MemoryPlan memory = Plan();
  EXPECT_EQ(memory.values[x + 1], (plan::Placement{Space::kRestored, 3, 4, 4}));
  EXPECT_EQ(memory.values[a], (plan::Placement{Space::kSaved, 0, 0, 7}));
  EXPECT_EQ(memory.values[b], (plan::Placement{Space::kSaved, 0, 12, 7}));
  EXPECT_EQ(memory.arena_bytes, 0);
}

TEST_F(PlanMemory, CountsBytesByEachValuesType) {
  const ValueId x = Add(plan::Input{0}, {});
  const ValueId moved = Add(plan::Slice{2}, {x}, 2);
  const ValueId computed = Add(plan::Slice{2}, {Add(plan::Softmax{}, {x})}, 2);
  Output(moved);
  Output(computed);
  plan::UseHalfPrecision(graph_);
  EXPECT_EQ(graph_.values[moved].type, plan::Type::kFloat32);
  EXPECT_EQ(graph_.values[computed].type, plan::Type::kFloat16);
  const plan::MemoryPlan memory = Plan();
  EXPECT_EQ(memory.values[moved].offset, 8);
  EXPECT_EQ(memory.values[computed].offset, 128 + 4);  // After the input's fp16 copy.
  EXPECT_EQ(memory.arena_bytes, 2 * 128);
}

TEST_F(PlanMemory, NoValueIsOverwrittenBeforeItsLastReader) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    Dice dice(seed);
    graph_ = {};
    Add(plan::Input{0}, {});
    for (int made = 1; made < 20; ++made) {
      Add(plan::Lrn{}, {dice.Between(0, made - 1), dice.Between(0, made - 1)}, dice.Between(1, 9));
    }
    const plan::MemoryPlan memory = Plan();
    const auto overlap = [&](ValueId a, ValueId b) {
      const plan::Placement &p = memory.values[a], &q = memory.values[b];
      return p.space == q.space && p.offset < q.offset + graph_.values[b].bytes() &&
             q.offset < p.offset + graph_.values[a].bytes();
    };
    for (const plan::Op& reader : graph_.ops) {
      for (const ValueId read : reader.inputs) {
        for (ValueId since = read + 1; since <= reader.output; ++since)
          ASSERT_FALSE(overlap(read, since)) << "seed " << seed;
      }
    }
  }
}

}  // namespace
}  // namespace infer::test
