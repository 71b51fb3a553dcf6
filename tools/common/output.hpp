#pragma once

// How the programs let things out: text to a terminal, and files.

#include <filesystem>
#include <string_view>

#include "src/core/printable.hpp"
#include "src/os/draft_file.hpp"

namespace infer::cli {

// libinfer keeps these to itself, so the programs have their own copies compiled in.
using internal::Printable;
using os::DraftFile;

/// Writes "program: message" to standard error, as one Printable line.
void Say(std::string_view program, std::string_view message);

/// Throws if anything that was meant for standard output has not arrived.
void FlushResults();

/// Throws if `output`, which `flag` gave, is the file `input`.
void RefuseToReplace(const std::filesystem::path& input, const std::string& output,
                     std::string_view flag);

}  // namespace infer::cli
