#pragma once

#include <string>
#include <vector>

namespace infer::tool {

/// Text in columns, each as wide as its widest cell.
class Table {
 public:
  /// A heading that starts with ">" is that of a column of numbers, which is aligned to the right.
  explicit Table(std::vector<std::string> headings);

  void Add(std::vector<std::string> row);
  void Print() const;

 private:
  std::vector<bool> numeric_;
  std::vector<std::vector<std::string>> rows_;
};

/// "25.6 M", or "" for 0.
std::string Abbreviated(double count);

}  // namespace infer::tool
