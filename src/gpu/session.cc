#include "src/gpu/session.hpp"

#include <glog/logging.h>

#include <algorithm>
#include <cstring>
#include <exception>
#include <utility>

#include "src/core/stopwatch.hpp"
#include "src/gpu/survey.hpp"

namespace infer::gpu {
namespace {

// The GPU cannot reach ordinary memory by itself. What is not page-locked passes through a pinned
// buffer in pieces, so that the host fills one piece while the GPU fetches the one before.
constexpr std::size_t kStagingBytes = std::size_t{16} << 20;
constexpr std::size_t kPieceBytes = std::size_t{1} << 20;

void Count(Traffic& traffic, std::size_t bytes, const internal::Stopwatch& watch) {
  ++traffic.copies;
  traffic.bytes += bytes;
  traffic.seconds += watch.seconds();
}

}  // namespace

Session::Work::Work(Session& session, bool timed) : session_(session), pending_(!session.working_) {
  if (pending_) {
    RefuseIfForked(session.ordinal());
    session.stream().Begin();
    session.working_ = true;
    session.timed_ = timed;
  }
}

Session::Work::~Work() {
  try {
    Finish();
  } catch (const std::exception& error) {
    VLOG(1) << "while another error was on its way: " << error.what();
  }
}

void Session::Work::Finish() {
  if (!std::exchange(pending_, false)) return;
  session_.working_ = false;
  session_.Synchronize();
}

Session::Session(int ordinal)
    : card_(ordinal), staging_(card_.driver().AllocatePinned(ordinal, kStagingBytes)) {
  stream();
}

Stream& Session::stream(std::size_t index) {
  while (streams_.size() <= index) streams_.push_back(card_.driver().OpenStream(ordinal()));
  return *streams_[index];
}

void Session::Upload(const void* host, void* device, std::size_t bytes) {
  const internal::Stopwatch watch;
  Work work(*this);
  UploadStaged(host, device, bytes);
  if (timed_) Synchronize();
  work.Finish();
  Count(uploads_, bytes, watch);
}

void Session::UploadStaged(const void* host, void* device, std::size_t bytes) {
  for (std::size_t done = 0; done < bytes;) {
    const std::span piece = Stage(std::min(bytes - done, kPieceBytes));
    std::memcpy(piece.data(), static_cast<const std::byte*>(host) + done, piece.size());
    stream().Copy(Direction::kUpload, piece.data(), static_cast<std::byte*>(device) + done,
                  piece.size());
    done += piece.size();
  }
}

void Session::UploadForNextForward(std::span<const std::span<const std::uint8_t>> parts,
                                   void* device) {
  const internal::Stopwatch watch;
  Work work(*this);
  std::size_t bytes = 0;
  for (const std::span<const std::uint8_t> part : parts) {
    UploadStaged(part.data(), static_cast<std::byte*>(device) + bytes, part.size());
    bytes += part.size();
  }
  work.Finish();
  Count(early_uploads_, bytes, watch);
}

void Session::Download(const void* device, void* host, std::size_t bytes) {
  const internal::Stopwatch watch;
  Work work(*this);
  for (std::size_t done = 0; done < bytes;) {
    const std::span piece = Stage(bytes - done);
    stream().Copy(Direction::kDownload, static_cast<const std::byte*>(device) + done, piece.data(),
                  piece.size());
    Synchronize();
    std::memcpy(static_cast<std::byte*>(host) + done, piece.data(), piece.size());
    done += piece.size();
  }
  work.Finish();
  Count(downloads_, bytes, watch);
}

std::shared_ptr<void> Session::LockPages(const std::shared_ptr<void>& pages, std::size_t bytes) {
  RefuseIfForked(ordinal());
  return card_.Lock(pages, bytes);
}

void Session::UploadLocked(const void* host, void* device, std::size_t bytes) {
  const internal::Stopwatch watch;
  Work work(*this);
  stream().Copy(Direction::kUpload, host, device, bytes);
  if (timed_) Synchronize();
  work.Finish();
  Count(uploads_, bytes, watch);
}

void Session::DownloadLocked(const void* device, void* host, std::size_t bytes) {
  const internal::Stopwatch watch;
  Work work(*this);
  stream().Copy(Direction::kDownload, device, host, bytes);
  Synchronize();
  work.Finish();
  Count(downloads_, bytes, watch);
}

void Session::FinishUploads() {
  if (working_) Synchronize();
}

void Session::ResetTraffic() {
  uploads_ = std::exchange(early_uploads_, {});
  downloads_ = {};
}

void Session::Synchronize() {
  stream().Synchronize();
  staged_ = 0;
}

std::span<std::byte> Session::Stage(std::size_t bytes) {
  if (staged_ == kStagingBytes) Synchronize();
  const std::span piece(static_cast<std::byte*>(staging_.get()) + staged_,
                        std::min(bytes, kStagingBytes - staged_));
  staged_ += piece.size();
  return piece;
}

}  // namespace infer::gpu
