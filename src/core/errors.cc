#include "src/core/errors.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <numeric>
#include <utility>
#include <vector>

#include "src/core/printable.hpp"

namespace infer::internal {
namespace {

int Lower(char c) { return std::tolower(static_cast<unsigned char>(c)); }

/// Levenshtein's distance, ignoring case.
std::size_t EditDistance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t replace = diagonal + (Lower(letter) == Lower(b[j - 1]) ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({replace, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

LocatedError::LocatedError(std::string_view location, std::string_view cause)
    : Error(Printable(fmt::format("{}: {}", location, cause))) {}

void FailUnsized(std::string_view location, const std::string& input) {
  const LocatedError error(
      location, fmt::format(R"(the size of "{0}" is not in the prototxt; give it with -shape )"
                            R"({0}=N,C,H,W, or in NetOptions::input_shapes)",
                            input));
  throw UnsizedInputError(error.what(), input);
}

std::string_view Closest(std::string_view word, std::span<const std::string> candidates) {
  constexpr std::size_t kLongestName = 200;  // The comparison is quadratic.
  if (word.size() > kLongestName) return {};
  std::string_view best;
  std::size_t too_far = std::clamp<std::size_t>(word.size() / 3, 1, 3) + 1;
  for (const std::string& candidate : candidates) {
    if (candidate == word || candidate.size() > kLongestName) continue;
    if (const std::size_t distance = EditDistance(word, candidate); distance < too_far) {
      best = candidate;
      too_far = distance;
    }
  }
  return best;
}

std::string DidYouMean(std::string_view word, std::span<const std::string> candidates) {
  const std::string_view closest = Closest(word, candidates);
  return closest.empty() ? "" : fmt::format(R"(; did you mean "{}"?)", Printable(closest));
}

std::string QuotedList(std::span<const std::string> names, std::size_t most) {
  std::string text;
  for (const std::string& name : names.first(std::min(most, names.size()))) {
    text += fmt::format(R"({}"{}")", text.empty() ? "" : ", ", Printable(name));
  }
  return names.size() > most ? fmt::format("{} and {} more", text, names.size() - most) : text;
}

}  // namespace infer::internal
