#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace infer::plan {

/// One version of a weight blob, with the forms that back ends have packed it into. An edit makes
/// a new Constant, so what was packed from an old one goes when no plan needs it. Clones share it.
class Constant {
 public:
  using Floats = std::shared_ptr<const float>;
  using Memory = std::shared_ptr<const void>;  // On any device.

  explicit Constant(Floats values) : kept_(std::move(values)), values_(kept_) {}

  /// After ReleaseValues, they stay in memory only as long as someone holds them. Thread-safe.
  Floats values();

  /// Of the first `count` values, which are all. Computed once. Thread-safe.
  std::uint64_t checksum(std::size_t count);

  /// Whether more than one Net has ever had it. Thread-safe.
  bool shared() const { return shared_; }
  void MarkShared() { shared_ = true; }

  /// Moves to an equal copy of the values. Only for a Constant that no other thread can reach.
  void Relocate(Floats copy);

  /// Stops holding the values, which `restore` can give again, bit for bit. Thread-safe.
  void ReleaseValues(std::function<Floats()> restore);

  /// What `pack` returns, remembered for each `layout` and each `user` (layers may share weights,
  /// yet fold different scales into them). A call with another `scale` replaces it. Thread-safe.
  Memory Packed(const std::string& layout, int user, std::span<const float> scale,
                const std::function<Memory()>& pack);

 private:
  struct Form {
    std::vector<float> scale;
    Memory packed;
  };

  std::atomic<bool> shared_ = false;
  std::atomic<std::uint64_t> checksum_ = 0;
  Floats kept_;
  std::weak_ptr<const float> values_;
  std::function<Floats()> restore_;
  std::map<std::pair<int, std::string>, Form> forms_;  // By user and layout.
};

}  // namespace infer::plan
