#pragma once

#include <string>

namespace infer::os {

/// A shared library. It is never unloaded.
class Library {
 public:
  /// Whether its calls into other libraries are resolved as it loads, or at their first use.
  enum class Binding { kNow, kLazy };

  explicit Library(const std::string& path, Binding binding = Binding::kNow);

  /// Why it could not be loaded, or empty.
  const std::string& failure() const { return failure_; }

  /// Null if it has no such function.
  template <class Function>
  Function* Find(const char* name) const {
    return reinterpret_cast<Function*>(Symbol(name));
  }

 private:
  void* Symbol(const char* name) const;

  void* handle_;
  std::string failure_;
};

/// An environment variable that names a file to load or to write. Null if it is not set, and in a
/// program that has more privileges than its user.
const char* TrustedEnv(const char* name);

/// The path of one of the modules that libinfer loads on demand: beside libinfer.so, or for a
/// program that has libinfer linked in, in the libraries' folder. If it is in none of those places,
/// just `file_name`, which leaves it to the loader's own search.
std::string FindModule(const char* file_name);

}  // namespace infer::os
