#include "tools/classify/common/report.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <iostream>
#include <utility>

#include "tools/common/output.hpp"

namespace classify {
namespace {

std::string Dump(const Json& entry) {
  return entry.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace

Report::Report(std::string program, Format format, std::size_t total)
    : program_(std::move(program)),
      format_(format),
      total_(total),
      wants_bar_(total > 1 && isatty(STDERR_FILENO) != 0) {}

Report::~Report() { HideBar(); }

void Report::Add(const Picture& picture, const Answer& answer) {
  HideBar();
  ++done_;
  for (const std::string& warning : picture.warnings)
    infer::cli::Say(program_, "warning: " + warning);
  const Source& source = picture.source;
  const std::string& error = source.error.empty() ? answer.error : source.error;
  if (!error.empty()) {
    ++failures_;
    infer::cli::Say(program_, error);
  }
  if (format_ == Format::kJson) {
    Json entry = {{"picture", source.name}};
    if (!error.empty()) entry["error"] = error;
    entry.update(answer.fields);
    // Whole lines only: the bar would overwrite an unfinished one.
    std::cout << (done_ == 1 ? "[\n" : "") << Dump(entry) << (done_ == total_ ? "\n]\n" : ",\n");
    return;
  }
  if (format_ == Format::kHeadedLines && source.error.empty()) {
    std::cout << "---------- Prediction for " << infer::cli::Printable(source.name)
              << " ----------\n";
  }
  if (format_ != Format::kOnlyErrors) std::cout << answer.lines;
}

void Report::BreakOff(const std::string& error) {
  HideBar();
  if (format_ == Format::kJson && done_ > 0 && done_ < total_)
    std::cout << Dump({{"error", error}}) << "\n]\n";
}

void Report::Flush() {
  constexpr std::size_t kWidth = 30;
  infer::cli::FlushResults();
  if (wants_bar_ && done_ < total_) {
    std::cerr << fmt::format("\r[{:{}}] {}/{}", std::string(kWidth * done_ / total_, '#'), kWidth,
                             done_, total_);
    shows_bar_ = true;
  }
}

void Report::HideBar() {
  if (shows_bar_) std::cerr << "\r\x1B[K";
  shows_bar_ = false;
}

}  // namespace classify
