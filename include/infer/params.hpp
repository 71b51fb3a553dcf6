#pragma once

#include <concepts>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "infer/error.hpp"
#include "infer/export.hpp"

namespace infer {

class Params;

namespace internal {
struct ParamsBlock;
Params ViewOf(std::shared_ptr<const ParamsBlock> block);
const ParamsBlock& BlockOf(const Params& params);
}  // namespace internal

template <class T>
concept ParamValue = std::same_as<T, bool> || std::same_as<T, int> || std::same_as<T, float> ||
                     std::same_as<T, double> || std::same_as<T, std::string>;

/// A view of one `{ ... }` block of a prototxt. There is no schema. Instead, each layer reads the
/// fields that it knows, and any field that is left unread is an error, because ignoring it might
/// change the results.
///
/// A value of the wrong type throws an Error that gives the file and the line. Views are cheap to
/// copy and keep the parsed text alive. Views of the same text must not be used by two threads at
/// once.
class INFER_API Params {
 public:
  /// An empty block.
  Params();

  /// Parses protobuf text format. Errors use `origin` as the file's name.
  static Params Parse(std::string_view text, const std::string& origin);

  /// Whether the field is present. This does not mark it as read.
  bool has(std::string_view name) const;

  /// `find`, `get` and `require` read a field that may appear only once. If it is absent, they
  /// return nothing, return `fallback`, and throw, respectively.
  template <ParamValue T>
  std::optional<T> find(std::string_view name) const {
    return FindValue<T>(name);
  }

  template <ParamValue T>
  T get(std::string_view name, T fallback) const {
    return find<T>(name).value_or(std::move(fallback));
  }

  template <ParamValue T>
  T require(std::string_view name) const {
    std::optional<T> value = find<T>(name);
    if (!value) FailMissing(name);
    return *std::move(value);
  }

  /// Reads a repeated field, which may be written several times or as `[a, b]`.
  template <ParamValue T>
  std::vector<T> list(std::string_view name) const {
    return ListValues<T>(name);
  }

  /// Reads an enum field, which may be written as a name or a number. `names[i]` is the name of
  /// `Enum` value i, or is empty if there is no such value.
  template <class Enum>
  Enum choice(std::string_view name, std::initializer_list<std::string_view> names,
              Enum fallback) const {
    return static_cast<Enum>(FindChoice(name, names).value_or(static_cast<int>(fallback)));
  }

  /// Reads a nested block that may appear only once. If it is absent, the result is an empty block,
  /// so that defaults apply.
  Params block(std::string_view name) const;
  std::vector<Params> blocks(std::string_view name) const;

  /// Marks these fields, and all that they contain, as read. Use it for fields that cannot change
  /// the result.
  void Ignore(std::initializer_list<std::string_view> names) const;

  /// Throws an Error that points at the field's line, or at the block's if the field is absent.
  [[noreturn]] void Fail(std::string_view name, std::string_view message) const;

  /// Throws for the first unread field in this block or a nested one. Net calls it for each layer.
  void RejectUnread() const;

 private:
  friend Params internal::ViewOf(std::shared_ptr<const internal::ParamsBlock> block);
  friend const internal::ParamsBlock& internal::BlockOf(const Params& params);

  explicit Params(std::shared_ptr<const internal::ParamsBlock> block);

  // These omit the ParamValue constraint, because compilers differ in whether they mangle it into
  // the symbol's name.
  template <class T>
  std::optional<T> FindValue(std::string_view name) const;
  template <class T>
  std::vector<T> ListValues(std::string_view name) const;

  std::optional<int> FindChoice(std::string_view name,
                                std::initializer_list<std::string_view> names) const;
  [[noreturn]] void FailMissing(std::string_view name) const;

  std::shared_ptr<const internal::ParamsBlock> block_;
};

}  // namespace infer
