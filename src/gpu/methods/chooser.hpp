#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <span>
#include <string>

#include "infer/net.hpp"
#include "src/gpu/methods/choices.hpp"
#include "src/gpu/methods/method.hpp"
#include "src/gpu/session.hpp"

namespace infer::gpu {

struct Chosen {
  std::string family;
  std::unique_ptr<Method> method;
  bool is_fallback = false;  // There are faster families, but none could be used.
};

/// The state of the GPU's memory at a choice.
struct Room {
  /// Memory that holds nothing for now: the arena.
  std::span<std::byte> spare;

  /// The scratch memory that the Net has already.
  std::size_t scratch_bytes = 0;

  /// What the Forward has yet to allocate besides scratch memory.
  std::size_t promised_bytes = 0;
};

/// Finds the method for each operation of one Net. It takes the first of these that fits into
/// memory and passes its trial on this card:
///
/// 1. what this Net or a clone chose for the same problem, which needs no second trial;
/// 2. the winner of an earlier tuning at the same size, or else at a similar one;
/// 3. with tuning, the fastest of all candidates;
/// 4. the candidates in the order of FamiliesFor;
/// 5. the simple kernel.
class Chooser {
 public:
  Chooser(Session& session, const NetOptions& options, Choices& choices);

  std::shared_ptr<const Chosen> Choose(const Operation& operation, const Room& room);

  /// To be called after a run of choices.
  void Save();

 private:
  class Search;

  Session& session_;
  Precision precision_;
  std::size_t workspace_limit_;
  bool tune_;
  Choices& choices_;

  /// By problem, while some step uses them.
  std::map<std::string, std::weak_ptr<const Chosen>> in_use_;
};

}  // namespace infer::gpu
