#include "src/gpu/methods/tuning_cache.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <sstream>
#include <system_error>
#include <thread>

#include "infer/error.hpp"
#include "infer/io.hpp"
#include "infer/params.hpp"
#include "src/format/prototxt.hpp"
#include "src/os/descriptor.hpp"
#include "src/os/draft_file.hpp"
#include "src/os/library.hpp"

namespace infer::gpu {
namespace {

namespace fs = std::filesystem;

constexpr int kVersion = 1;
constexpr std::string_view kHeading =
    "# The fastest methods that infer -tune found. Delete this file to tune again.\n";

using Cards = std::map<std::string, Winners>;

/// The file may be of value to someone, and so must not be replaced.
struct NotOurs : Error {
  using Error::Error;
};

Cards Read(const fs::path& file) {
  std::error_code reported_on_writing;
  const fs::file_status status = fs::status(file, reported_on_writing);
  if (!fs::exists(status)) return {};
  if (!fs::is_regular_file(status)) throw NotOurs(file.string() + " is not a regular file");
  const Params params = ReadParams(file);
  if (const int version = params.require<int>("version"); version > kVersion) {
    throw NotOurs(fmt::format("{} has version {}, and this release reads version {}", file.string(),
                              version, kVersion));
  }
  Cards cards;
  for (const Params& card : params.blocks("card")) {
    Winners& winners = cards[card.require<std::string>("name")];
    for (const Params& entry : card.blocks("winner")) {
      winners[entry.require<std::string>("problem")][entry.require<std::string>("size")] = {
          {entry.require<std::string>("method"), entry.get<std::string>("plan", "")},
          entry.require<int>("pixels")};
    }
  }
  params.RejectUnread();
  return cards;
}

std::string Format(const Cards& cards) {
  std::ostringstream text;
  text.imbue(std::locale::classic());
  text << kHeading << "version: " << kVersion << '\n';
  for (const auto& [card, winners] : cards) {
    text << "card {\n  name: " << format::Quoted(card) << '\n';
    for (const auto& [geometry, sizes] : winners) {
      for (const auto& [size, winner] : sizes) {
        text << "  winner { problem: " << format::Quoted(geometry)
             << " size: " << format::Quoted(size) << " pixels: " << winner.pixels
             << " method: " << format::Quoted(winner.method.family);
        if (!winner.method.member.empty())
          text << " plan: " << format::Quoted(winner.method.member);
        text << " }\n";
      }
    }
    text << "}\n";
  }
  return text.str();
}

/// Makes the writers in one folder take turns. It waits only so long, since the holder may have
/// been stopped. Without the lock the file still stays whole, and at worst loses the other's
/// entries.
class FolderLock {
 public:
  explicit FolderLock(const fs::path& folder) : folder_(folder) {
    constexpr int kTries = 500;
    for (int i = 0; i < kTries && !folder_.TryLock(); ++i)
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }

 private:
  os::Descriptor folder_;
};

}  // namespace

fs::path TuningCachePath() {
  if (const char* given = os::TrustedEnv("INFER_TUNING_CACHE"))
    return std::string_view(given) == "/dev/null" ? "" : given;
  const auto folder = [](const char* variable) {
    const char* value = os::TrustedEnv(variable);
    return fs::path(value != nullptr ? value : "");
  };
  fs::path caches = folder("XDG_CACHE_HOME");
  if (!caches.is_absolute()) caches = folder("HOME") / ".cache";
  return caches.is_absolute() ? caches / "infer" / "tuning.prototxt" : "";
}

Winners ReadTuningCache(const fs::path& file, const std::string& card) { return Read(file)[card]; }

void AddToTuningCache(const fs::path& file, const std::string& card, const Winners& winners) {
  const fs::path folder = file.has_parent_path() ? file.parent_path() : ".";
  if (std::error_code error; !fs::create_directories(folder, error) && error)
    throw Error(fmt::format("cannot make the folder {}: {}", folder.string(), error.message()));
  const FolderLock lock(folder);
  Cards cards;
  try {
    cards = Read(file);
  } catch (const NotOurs&) {
    throw;
  } catch (const Error&) {
    // It is damaged, or the variable names some other file by mistake.
    std::error_code error;
    fs::rename(file, file.string() + ".damaged", error);
    if (error) throw Error(fmt::format("cannot move {} aside: {}", file.string(), error.message()));
  }
  for (const auto& [geometry, sizes] : winners) {
    for (const auto& [size, winner] : sizes) cards[card][geometry][size] = winner;
  }
  os::DraftFile draft(file);
  draft.Write(Format(cards));
  draft.Publish();
}

}  // namespace infer::gpu
