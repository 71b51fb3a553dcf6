#pragma once

// Each NAME_fuzzer.cc defines Fuzz. libFuzzer calls it, or else replay.cc does.

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace infer::fuzz {

/// Must return, whatever the input. A crash or an exception is a fault.
void Fuzz(std::string_view input);

/// Aborts unless `condition` holds.
void Require(bool condition, std::string_view complaint);

/// The message of the Error that `action` throws, if it does. Any other exception is a fault, and
/// so is a message that comes from the standard library and would mean nothing to a user.
std::optional<std::string> Refusal(const std::function<void()>& action);

/// A file with these bytes, until the next call.
std::filesystem::path AsFile(std::string_view bytes);

/// A folder of this process's own, for what needs a real path. It is removed at exit.
const std::filesystem::path& ScratchFolder();

}  // namespace infer::fuzz
