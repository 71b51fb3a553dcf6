#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

#include "tools/pictures/picture.hpp"

namespace pictures {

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
/// standard error. A video ends at its first error.
class Report {
 public:
  enum class Format { kOnlyErrors, kLines, kHeadedLines, kJson };

  /// Add must be called for all the pictures of `total` sources.
  Report(std::string program, Format format, std::size_t total);
  Report(const Report&) = delete;
  Report& operator=(const Report&) = delete;
  ~Report();

  /// Whether the picture is a frame of a video that has failed, and so needs no answer.
  bool Skips(const Picture& picture) const;

  /// Prints the picture's error if it has one, and otherwise its warnings and the answer.
  void Add(const Picture& picture, const Answer& answer);

  /// Brings the output and the bar up to date. Throws if the output cannot be written.
  void Flush();

  /// Shows that this `part` of the next picture is done. Any thread may call it.
  void ShowPart(double part);

  /// Ends the JSON with an entry that has only the `error`, so that it can still be parsed.
  void BreakOff(const std::string& error);

  /// Of sources.
  std::size_t failures() const { return failures_; }

 private:
  void PrintJson(const Picture& picture, const Answer& answer, const std::string& error);
  void ShowBar(double part);
  void HideBar();

  std::string program_;
  Format format_;
  std::size_t total_;
  bool on_terminal_;

  std::mutex mutex_;  // For ShowPart.
  std::size_t done_ = 0;
  std::size_t failures_ = 0;
  std::optional<Frame> frame_;  // The latest, while a video is under way.
  int failed_video_ = -1;
  bool has_entry_ = false;
  bool shows_bar_ = false;
};

}  // namespace pictures
