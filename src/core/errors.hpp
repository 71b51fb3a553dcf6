#pragma once

#include <exception>
#include <new>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "infer/error.hpp"

namespace infer::internal {

/// An Error whose message already says where. Names in it are made Printable.
class LocatedError : public Error {
 public:
  LocatedError(std::string_view location, std::string_view cause);
};

/// The prototxt does not say how large an input is, and neither has the caller.
struct UnsizedInput : LocatedError {
  UnsizedInput(std::string_view location, std::string name)
      : LocatedError(location, "the size of \"" + name +
                                   "\" is not in the prototxt; give it with -shape " + name +
                                   "=N,C,H,W, or in NetOptions::input_shapes"),
        blob(std::move(name)) {}

  std::string blob;
};

/// Calls `action`. If it throws something that does not say where, puts `location` in front.
template <class Action>
decltype(auto) At(std::string_view location, Action&& action) {
  try {
    return action();
  } catch (const LocatedError&) {
    throw;
  } catch (const std::bad_alloc&) {
    throw LocatedError(location, "out of memory");
  } catch (const std::exception& error) {
    throw LocatedError(location, error.what());
  }
}

/// The candidate that `word` may be a slip for, or an empty string.
std::string_view Closest(std::string_view word, std::span<const std::string> candidates);

/// `; did you mean "stride"?`, or an empty string.
std::string DidYouMean(std::string_view word, std::span<const std::string> candidates);

/// `"a", "b", "c" and 7 more`.
std::string QuotedList(std::span<const std::string> names, std::size_t most = 5);

}  // namespace infer::internal
