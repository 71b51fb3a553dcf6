#include "tools/common/help.hpp"

#include <cstddef>
#include <memory>
#include <sstream>
#include <string>

namespace infer::cli {
namespace {

constexpr std::size_t kDescriptionColumn = 26;
constexpr std::size_t kLineWidth = 100;

std::string Wrapped(const std::string& text, std::size_t width) {
  std::istringstream words(text);
  std::string lines;
  std::size_t line_start = 0;
  for (std::string word; words >> word; lines += word) {
    if (lines.empty()) continue;
    const bool fits = lines.size() - line_start + 1 + word.size() <= width;
    lines += fits ? ' ' : '\n';
    if (!fits) line_start = lines.size();
  }
  return lines;
}

/// Leaves out CLI11's lists of the flags that each flag needs or excludes, which bury the
/// descriptions. A wrong combination gets an error that names both flags.
class Formatter final : public CLI::Formatter {
 public:
  Formatter() {
    column_width(kDescriptionColumn);
    label("Positionals", "Arguments");
    label("SUBCOMMAND", "COMMAND");
  }

  std::string make_option_name(const CLI::Option* option, bool positional) const override {
    return positional ? option->get_name(true) : "-" + option->get_lnames().front();
  }

  std::string make_option_opts(const CLI::Option* option) const override {
    const bool takes_value = option->get_expected_max() > 0 && !option->get_type_name().empty();
    return takes_value ? " " + option->get_type_name() : "";
  }

  std::string make_option_desc(const CLI::Option* option) const override {
    const bool required = option->get_required() && option->nonpositional();
    return Wrapped(option->get_description() + (required ? " (required)" : ""),
                   kLineWidth - kDescriptionColumn);
  }

  std::string make_option_usage(const CLI::Option* option) const override {
    const std::string name = option->get_name(true) + (option->get_expected_max() > 1 ? "..." : "");
    return option->get_required() ? name : "[" + name + "]";
  }
};

}  // namespace

std::string HelpText(CLI::App& app) {
  const auto formatter = std::make_shared<Formatter>();
  app.formatter(formatter);
  for (CLI::App* command : app.get_subcommands()) command->formatter(formatter);
  std::string text = app.help();
  // CLI11 puts two blank lines between groups.
  for (auto at = text.find("\n\n\n"); at != std::string::npos; at = text.find("\n\n\n", at))
    text.erase(at, 1);
  return text;
}

}  // namespace infer::cli
