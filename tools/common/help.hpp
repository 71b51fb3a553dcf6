#pragma once

#include <CLI/CLI.hpp>
#include <string>

namespace infer::cli {

/// While this exists, the flags that are added to `app` go under `heading` in its help.
class HelpSection {
 public:
  HelpSection(CLI::App& app, const std::string& heading)
      : defaults_(*app.option_defaults()), outer_heading_(defaults_.get_group()) {
    defaults_.group(heading);
  }
  HelpSection(const HelpSection&) = delete;
  HelpSection& operator=(const HelpSection&) = delete;
  // NOLINTNEXTLINE(bugprone-exception-escape): CLI11 has accepted this heading before.
  ~HelpSection() { defaults_.group(outer_heading_); }

 private:
  CLI::OptionDefaults& defaults_;
  std::string outer_heading_;
};

/// The help of `app`, or of the command that it has parsed. Flags have one dash, and their
/// descriptions are wrapped.
std::string HelpText(CLI::App& app);

}  // namespace infer::cli
