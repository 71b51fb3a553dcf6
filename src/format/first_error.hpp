#pragma once

#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/stubs/common.h>

#include <string>

namespace infer::format {

/// Remembers a tokenizer's first complaint, since exceptions must not pass through protobuf.
struct FirstError final : google::protobuf::io::ErrorCollector {
#if GOOGLE_PROTOBUF_VERSION >= 4022000
  void RecordError(int at_line, int /*column*/, absl::string_view text) override {
#else
  void AddError(int at_line, int /*column*/, const std::string& text) override {
#endif
    if (line > 0) return;
    line = at_line + 1;
    message = std::string(text);
  }

  int line = 0;
  std::string message;
};

}  // namespace infer::format
