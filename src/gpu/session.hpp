#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "src/core/device_memory.hpp"
#include "src/gpu/card.hpp"

namespace infer::gpu {

/// The copies of blobs in one direction.
struct Traffic {
  int copies = 0;
  std::size_t bytes = 0;
  double seconds = 0;  // Means something only if the stream was timed, and so idle at each copy.
};

/// One Net's use of a GPU: its stream, and the way of its blobs there and back.
class Session final : public internal::DeviceMemory, public std::enable_shared_from_this<Session> {
 public:
  /// While one lives, work is queued on the session's stream without being awaited. They may nest.
  class Work {
   public:
    explicit Work(Session& session, bool timed = false);
    Work(const Work&) = delete;
    Work& operator=(const Work&) = delete;
    ~Work();

    /// If this is the outermost, waits for the stream and throws what went wrong on it.
    void Finish();

   private:
    Session& session_;
    bool pending_;  // The outermost, and not finished.
  };

  explicit Session(int ordinal);

  Card& card() { return card_; }

  /// Those after the first are for the branches of a recording, and are opened when asked for.
  Stream& stream(std::size_t index = 0);

  int ordinal() const override { return card_.ordinal(); }
  std::shared_ptr<void> Allocate(std::size_t bytes) override { return card_.Allocate(bytes); }
  void Upload(const void* host, void* device, std::size_t bytes) override;
  void Download(const void* device, void* host, std::size_t bytes) override;
  std::shared_ptr<void> LockPages(const std::shared_ptr<void>& pages, std::size_t bytes) override;
  void UploadLocked(const void* host, void* device, std::size_t bytes) override;
  void DownloadLocked(const void* device, void* host, std::size_t bytes) override;
  void FinishUploads() override;

  /// Puts the `parts` one after another, as one upload of the next Forward.
  void UploadForNextForward(std::span<const std::span<const std::uint8_t>> parts, void* device);

  const Traffic& uploads() const { return uploads_; }
  const Traffic& downloads() const { return downloads_; }

  /// To be called as a Forward begins.
  void ResetTraffic();

 private:
  void Synchronize();
  void UploadStaged(const void* host, void* device, std::size_t bytes);

  /// Pinned memory for up to `bytes`, which no queued copy uses.
  std::span<std::byte> Stage(std::size_t bytes);

  Card card_;
  std::shared_ptr<void> staging_;
  std::size_t staged_ = 0;  // The bytes that have been handed out since the last wait.
  std::vector<std::unique_ptr<Stream>> streams_;
  bool working_ = false;
  bool timed_ = false;
  Traffic uploads_;
  Traffic downloads_;
  Traffic early_uploads_;
};

}  // namespace infer::gpu
