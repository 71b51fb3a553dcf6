#pragma once

// Runs a program that may crash or hang. It is started anew and not merely forked, since the copy
// of a process with several threads may find a lock that is never released.

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace infer::os {

/// What such a program writes to standard output before its text. The exit status would not do, as
/// the host program may take it first.
struct AnswerHeader {
  std::size_t size;
  std::size_t is_error;
};

/// Runs `command` with `input` as its standard input, which is a file. Returns its text, or throws
/// that as an Error. Returns nothing if the program ends without a whole answer.
std::optional<std::string> AskChild(std::vector<std::string> command, std::string_view input);

}  // namespace infer::os
