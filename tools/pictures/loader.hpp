#pragma once

#include <cstddef>
#include <deque>
#include <future>
#include <memory>
#include <span>
#include <vector>

#include "tools/pictures/model.hpp"
#include "tools/pictures/picture.hpp"

namespace pictures {

/// Decodes and fits pictures and frames in the background, and hands them out in batches, in order.
class Loader {
 public:
  struct Options {
    std::size_t batch_size = 1;

    /// The threads that decode one batch. Each holds one whole picture at a time.
    int threads = 1;

    /// How many batches may be loaded before they are asked for.
    std::size_t ahead = 1;

    bool keep_whole = false;
  };

  /// `sources` and `model` have to outlive it.
  Loader(std::span<const Source> sources, const Model& model, const Options& options);
  Loader(const Loader&) = delete;
  Loader& operator=(const Loader&) = delete;
  ~Loader();

  bool done() const { return loading_.empty(); }

  /// Requires that it is not done.
  std::vector<Picture> Next();

  /// Leaves out the rest of the video from which Next has just given a batch, but not its last.
  void DropVideo();

 private:
  class Video;

  void LoadAhead();

  std::span<const Source> sources_;  // Those that have not been started.
  const Model& model_;
  Options options_;
  int videos_ = 0;                // That have been started.
  std::unique_ptr<Video> video_;  // While its batches are the last of `loading_`.
  std::deque<std::future<std::vector<Picture>>> loading_;
};

}  // namespace pictures
