// Protobuf text in any encoding and dialect, up to the list of layers with their Splits.

#include "src/core/printable.hpp"
#include "src/format/model.hpp"
#include "src/net/graph/splits.hpp"
#include "tests/fuzz/target.hpp"

namespace infer::fuzz {

void Fuzz(std::string_view input) {
  const auto refusal = Refusal([&] { internal::InsertSplits(format::ParseModel(input, "file")); });
  if (!refusal) return;
  Require(refusal->starts_with("file:"), "the error does not name the file: " + *refusal);
  Require(internal::Printable(*refusal) == *refusal, "the error is not printable");
}

}  // namespace infer::fuzz
