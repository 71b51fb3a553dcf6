#pragma once

#include <locale>
#include <sstream>
#include <string>
#include <vector>

namespace infer::cli {

/// The numbers in "1,2,3", or none if the text is anything else.
template <class T>
std::vector<T> ParseList(const std::string& text) {
  std::istringstream stream(text);
  stream.imbue(std::locale::classic());
  std::vector<T> numbers;
  for (T number{}; stream >> number;) {
    numbers.push_back(number);
    char separator = 0;
    if (!(stream >> separator)) return numbers;
    if (separator != ',') break;
  }
  return {};
}

}  // namespace infer::cli
