#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "infer/params.hpp"

namespace infer::internal {

struct ParamsBlock;

/// `name: value` or `name { ... }`. A list, `name: [a, b]`, is several fields.
struct ParamsField {
  std::string name;
  int line = 0;
  std::string value{};  // Unescaped if it was quoted; else a number or an identifier as written.
  bool quoted = false;
  std::shared_ptr<ParamsBlock> block{};
  mutable bool taken = false;
};

/// The tree behind Params.
struct ParamsBlock {
  std::string origin;     // The file.
  std::string subject{};  // What errors are about, such as `layer "pool1" (Pooling)`.
  int line = 0;
  std::vector<ParamsField> fields{};
  std::shared_ptr<const ParamsBlock> absent_from{};  // Set if this stands for an absent block.
  mutable std::vector<std::string> asked{};          // The names that readers looked for.

  /// `deploy.prototxt:14: layer "pool1" (Pooling)`. Line 0 stands for the whole file.
  std::string Location(int at_line) const;

  /// A deep copy whose errors are about `new_subject`.
  std::shared_ptr<ParamsBlock> Copy(const std::string& new_subject) const;
};

/// A field that nobody took, and the block that it stands in.
struct UnreadField {
  const ParamsBlock* block;
  const ParamsField* field;

  /// `unknown field "strde"; did you mean "stride"?`
  std::string Cause() const;
  std::string Location() const { return block->Location(field->line); }
};

/// Those of `block` and of the blocks within it that were taken, in the order of the file.
std::vector<UnreadField> UnreadFields(const ParamsBlock& block);

}  // namespace infer::internal

namespace infer::format {

/// Parses protobuf text without a schema. Its strings keep their bytes, as in Caffe, unless the
/// text is UTF-16 or UTF-32.
std::shared_ptr<internal::ParamsBlock> ParsePrototxt(std::string_view bytes,
                                                     const std::string& origin);

/// A string literal that ParsePrototxt reads back as these bytes. All but plain ASCII is escaped.
std::string Quoted(std::string_view bytes);

}  // namespace infer::format
