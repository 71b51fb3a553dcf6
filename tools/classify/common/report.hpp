#pragma once

#include <cstddef>
#include <cstdint>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "tools/classify/common/pictures.hpp"

namespace classify {

/// Keeps keys in order, and prints a float with the digits of a float.
using Json = nlohmann::basic_json<nlohmann::ordered_map, std::vector, std::string, bool,
                                  std::int64_t, std::uint64_t, float>;

/// What to say about one picture, in both forms.
struct Answer {
  std::string lines{};
  Json fields = Json::object();
  std::string error{};  // If something has failed all the same.
};

/// Prints each answer as it comes: results to standard output, and errors and a progress bar to
/// standard error.
class Report {
 public:
  enum class Format { kOnlyErrors, kLines, kHeadedLines, kJson };

  /// Add must be called `total` times.
  Report(std::string program, Format format, std::size_t total);
  Report(const Report&) = delete;
  Report& operator=(const Report&) = delete;
  ~Report();

  /// Prints the picture's error if it has one, and otherwise its warnings and the answer.
  void Add(const Picture& picture, const Answer& answer);

  /// Brings the output and the bar up to date. Throws if the output cannot be written.
  void Flush();

  /// Ends the JSON with an entry that has only the `error`, so that it can still be parsed.
  void BreakOff(const std::string& error);

  std::size_t failures() const { return failures_; }

 private:
  void HideBar();

  std::string program_;
  Format format_;
  std::size_t total_;
  std::size_t done_ = 0;
  std::size_t failures_ = 0;
  bool wants_bar_;
  bool shows_bar_ = false;
};

}  // namespace classify
