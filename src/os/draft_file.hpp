#pragma once

#include <filesystem>
#include <string_view>

namespace infer::os {

/// A file that appears whole or not at all, even if the process is killed or the power fails: what
/// is written takes the file's place only at Publish. The old file's permissions and the links to
/// its name are kept. A pipe, a device or an open descriptor such as /dev/stdout is written to
/// directly.
///
/// Each failure, a full disk and a closed pipe included, throws an Error that names the file.
class DraftFile {
 public:
  explicit DraftFile(std::filesystem::path file);
  DraftFile(const DraftFile&) = delete;
  DraftFile& operator=(const DraftFile&) = delete;
  ~DraftFile();

  void Write(std::string_view bytes);

  /// Makes the next Write replace the first bytes.
  void Rewind();

  /// Waits until all is on the disk. For files that belong together, do this for all before
  /// publishing any.
  void Sync();
  void Publish();

 private:
  void OpenDraft();
  void Check(bool succeeded) const;

  std::filesystem::path file_;
  std::filesystem::path target_;  // `file_` past all links; empty where there is no draft.
  std::filesystem::path draft_;   // Empty while the draft has no name.
  int descriptor_ = -1;
};

}  // namespace infer::os
