#include "tools/infer/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "tools/common/output.hpp"

namespace infer::tool {

Table::Table(std::vector<std::string> headings) {
  for (std::string& heading : headings) {
    numeric_.push_back(heading.starts_with('>'));
    if (numeric_.back()) heading.erase(0, 1);
  }
  Add(std::move(headings));
}

void Table::Add(std::vector<std::string> row) {
  std::ranges::transform(row, row.begin(), cli::Printable);
  rows_.push_back(std::move(row));
}

void Table::Print() const {
  std::vector<std::size_t> widths(numeric_.size());
  for (const auto& row : rows_) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  for (const auto& row : rows_) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) {
      line += numeric_[i] ? fmt::format("{:>{}}  ", row[i], widths[i])
                          : fmt::format("{:<{}}  ", row[i], widths[i]);
    }
    fmt::print("{}\n", line.erase(line.find_last_not_of(' ') + 1));
  }
}

std::string Abbreviated(double count) {
  if (count >= 1e9) return fmt::format("{:.2f} G", count / 1e9);
  if (count >= 1e6) return fmt::format("{:.2f} M", count / 1e6);
  if (count >= 1e3) return fmt::format("{:.2f} k", count / 1e3);
  return count > 0 ? fmt::format("{:.0f}  ", count) : "";
}

}  // namespace infer::tool
