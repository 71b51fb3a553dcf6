#include "tools/pictures/loader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <utility>

#include "infer/error.hpp"
#include "tools/pictures/video_files.hpp"

namespace pictures {
namespace {

Picture Failed(Source source, std::string error) {
  source.error = std::move(error);
  return {std::move(source)};
}

Picture Fitted(const Source& source, const cv::Mat& whole, const Model& model, bool keep_whole) {
  try {
    return {source, model.Fit(whole), whole.size(), keep_whole ? whole : cv::Mat()};
  } catch (const std::exception& error) {
    return Failed(source, source.name + ": " + error.what());
  }
}

Picture LoadPicture(const Source& source, const Model& model, bool keep_whole) {
  if (!source.error.empty()) return {source};
  try {
    infer::PictureFile file = infer::ReadPictureFile(source.name);
    Picture picture = Fitted(source, file.picture, model, keep_whole);
    picture.warnings = std::move(file.warnings);
    return picture;
  } catch (const infer::Error& error) {
    return Failed(source, error.what());
  }
}

std::vector<Picture> LoadPictures(std::span<const Source> sources, const Model& model,
                                  const Loader::Options& options) {
  std::vector<Picture> pictures(sources.size());
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t i = next++; i < sources.size(); i = next++)
      pictures[i] = LoadPicture(sources[i], model, options.keep_whole);
  };
  std::vector<std::future<void>> others;
  for (int i = 1; i < options.threads && i < std::ssize(sources); ++i)
    others.push_back(std::async(std::launch::async, work));
  work();
  for (std::future<void>& other : others) other.get();
  return pictures;
}

bool IsVideoToRead(const Source& source) { return source.is_video && source.error.empty(); }

}  // namespace

/// Reads one frame ahead, to know which is the last.
class Loader::Video {
 public:
  Video(Source source, int number) : source_(std::move(source)), frame_{.video = number} {}

  /// The last of all ends the source.
  std::vector<Picture> Read(const Model& model, const Options& options) {
    if (decoder_ == nullptr) {
      try {
        Open();
      } catch (const infer::Error& error) {
        return {Failed(source_, error.what())};
      }
    }
    std::vector<Picture> frames;
    while (frames.size() < options.batch_size && !frame_.is_last) {
      Picture& picture = frames.emplace_back(Fitted(source_, next_, model, options.keep_whole));
      next_ = decoder_->Read();
      frame_.is_last = next_.empty() || picture.fitted.empty();
      picture.frame = frame_;
      ++frame_.number;
      if (next_.empty()) WarnIfShort(picture.warnings);
    }
    return frames;
  }

 private:
  void Open() {
    decoder_ = OpenVideo(source_.name);
    frame_.count = decoder_->frames();
    frame_.per_second = decoder_->frames_per_second();
    next_ = decoder_->Read();
    if (next_.empty()) throw infer::Error(source_.name + ": no frame of this video can be decoded");
  }

  /// Some containers only give a duration, and so a count that is a little off.
  void WarnIfShort(std::vector<std::string>& warnings) const {
    if (frame_.number >= frame_.count - 2 - frame_.count / 100) return;
    warnings.push_back(fmt::format(
        "{}: the video ends after {} frames, but its header says {}; it may be cut off or damaged",
        source_.name, frame_.number, frame_.count));
  }

  Source source_;
  std::unique_ptr<VideoDecoder> decoder_;
  cv::Mat next_;
  Frame frame_;  // Of `next_`.
};

Loader::Loader(std::span<const Source> sources, const Model& model, const Options& options)
    : sources_(sources), model_(model), options_(options) {
  LoadAhead();
}

Loader::~Loader() = default;

std::vector<Picture> Loader::Next() {
  std::vector<Picture> pictures = loading_.front().get();
  loading_.pop_front();
  if (loading_.empty() && pictures.back().ends_source()) video_.reset();
  LoadAhead();
  return pictures;
}

void Loader::DropVideo() {
  loading_.clear();
  video_.reset();
  LoadAhead();
}

void Loader::LoadAhead() {
  const auto read_video = [this] {
    loading_.push_back(
        std::async(std::launch::async, [this] { return video_->Read(model_, options_); }));
  };
  // A video's batches are read one after another, and nothing else is started until it has ended.
  if (video_ != nullptr && loading_.empty()) read_video();
  while (video_ == nullptr && loading_.size() < options_.ahead && !sources_.empty()) {
    if (IsVideoToRead(sources_.front())) {
      video_ = std::make_unique<Video>(sources_.front(), videos_++);
      sources_ = sources_.subspan(1);
      read_video();
      return;
    }
    const auto most = sources_.first(std::min(options_.batch_size, sources_.size()));
    const std::span batch(most.begin(), std::ranges::find_if(most, IsVideoToRead));
    sources_ = sources_.subspan(batch.size());
    loading_.push_back(
        std::async(std::launch::async, LoadPictures, batch, std::cref(model_), options_));
  }
}

}  // namespace pictures
