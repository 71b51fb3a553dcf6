#include "tools/pictures/report.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <iostream>
#include <utility>

#include "tools/common/output.hpp"

namespace pictures {
namespace {

std::string Dump(const Json& entry) {
  return entry.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace

Report::Report(std::string program, Format format, std::size_t total)
    : program_(std::move(program)),
      format_(format),
      total_(total),
      on_terminal_(isatty(STDERR_FILENO) != 0) {}

Report::~Report() { HideBar(); }

bool Report::Skips(const Picture& picture) const {
  return picture.frame && picture.frame->video == failed_video_;
}

void Report::Add(const Picture& picture, const Answer& answer) {
  const std::scoped_lock lock(mutex_);
  HideBar();
  for (const std::string& warning : picture.warnings)
    infer::cli::Say(program_, "warning: " + warning);
  const std::string& error = picture.source.error.empty() ? answer.error : picture.source.error;
  if (!error.empty()) {
    if (picture.frame) failed_video_ = picture.frame->video;
    ++failures_;
    infer::cli::Say(program_, error);
  }
  frame_ = !error.empty() || picture.ends_source() ? std::nullopt : picture.frame;
  if (!frame_) ++done_;

  if (format_ == Format::kJson) {
    PrintJson(picture, answer, error);
    return;
  }
  if (format_ == Format::kHeadedLines && picture.source.error.empty()) {
    std::cout << "---------- Prediction for " << infer::cli::Printable(picture.name())
              << " ----------\n";
  }
  if (format_ != Format::kOnlyErrors) std::cout << answer.lines;
}

void Report::PrintJson(const Picture& picture, const Answer& answer, const std::string& error) {
  Json entry = {{"picture", picture.source.name}};
  if (picture.frame) {
    entry["frame"] = picture.frame->number;
    entry["seconds"] = static_cast<double>(picture.frame->number) / picture.frame->per_second;
  }
  if (!error.empty()) entry["error"] = error;
  entry.update(answer.fields);
  // Whole lines only: the bar would overwrite an unfinished one.
  std::cout << (std::exchange(has_entry_, true) ? "" : "[\n") << Dump(entry)
            << (done_ == total_ ? "\n]\n" : ",\n");
}

void Report::BreakOff(const std::string& error) {
  const std::scoped_lock lock(mutex_);
  HideBar();
  if (has_entry_ && done_ < total_) std::cout << Dump({{"error", error}}) << "\n]\n";
}

void Report::Flush() {
  infer::cli::FlushResults();
  ShowPart(0);
}

void Report::ShowPart(double part) {
  const std::scoped_lock lock(mutex_);
  if (on_terminal_ && done_ < total_ && (total_ > 1 || frame_ || part > 0)) ShowBar(part);
}

void Report::ShowBar(double part) {
  constexpr std::size_t kWidth = 30;
  std::string text = total_ > 1 ? fmt::format(" {}/{}", done_, total_) : "";
  if (frame_) {
    const std::int64_t frames = frame_->number + 1;
    const bool has_count = frames < frame_->count;
    text += has_count ? fmt::format(" frame {}/{}", frames, frame_->count)
                      : fmt::format(" frame {}", frames);
    part =
        has_count ? (static_cast<double>(frames) + part) / static_cast<double>(frame_->count) : 0;
  }
  const double done = (static_cast<double>(done_) + part) / static_cast<double>(total_);
  std::cerr << fmt::format("\r[{:{}}]{}", std::string(static_cast<std::size_t>(kWidth * done), '#'),
                           kWidth, text);
  shows_bar_ = true;
}

void Report::HideBar() {
  if (shows_bar_) std::cerr << "\r\x1B[K";
  shows_bar_ = false;
}

}  // namespace pictures
