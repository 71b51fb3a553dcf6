#pragma once

#include <exception>
#include <new>
#include <span>
#include <string>
#include <string_view>

#include "infer/error.hpp"

namespace infer::internal {

/// An Error whose message already says where. Names in it are made Printable.
class LocatedError : public Error {
 public:
  LocatedError(std::string_view location, std::string_view cause);
};

[[noreturn]] void FailUnsized(std::string_view location, const std::string& input);

/// Calls `action`. If it throws something that does not say where, puts `location` in front.
template <class Action>
decltype(auto) At(std::string_view location, Action&& action) {
  try {
    return action();
  } catch (const LocatedError&) {
    throw;
  } catch (const UnsizedInputError&) {
    throw;
  } catch (const std::bad_alloc&) {
    throw LocatedError(location, "out of memory");
  } catch (const std::exception& error) {
    throw LocatedError(location, error.what());
  }
}

/// As At, for a call into a layer, which may throw anything.
template <class Action>
void InLayer(std::string_view location, const Action& action) {
  try {
    At(location, action);
  } catch (const std::exception&) {
    throw;
  } catch (...) {
    if (!std::current_exception()) throw;  // Not C++'s: the thread is being cancelled.
    throw LocatedError(location, "something was thrown that is no std::exception");
  }
}

/// The candidate that `word` may be a slip for, or an empty string.
std::string_view Closest(std::string_view word, std::span<const std::string> candidates);

/// `; did you mean "stride"?`, or an empty string.
std::string DidYouMean(std::string_view word, std::span<const std::string> candidates);

/// `"a", "b", "c" and 7 more`.
std::string QuotedList(std::span<const std::string> names, std::size_t most = 5);

}  // namespace infer::internal
