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

/// A view of one `{ ... }` block of a prototxt. There is no schema: each reader takes the fields
/// that it knows, and a field that nobody took is an error, since ignoring it might change the
/// numbers.
///
/// A value of the wrong type throws an Error that gives the file and the line. Views are cheap to
/// copy and keep the text alive. Views of one text must not be used by two threads at once.
class INFER_API Params {
 public:
  /// An empty block.
  Params();

  /// Parses protobuf text. `origin` stands for the file's name in errors.
  static Params Parse(std::string_view text, const std::string& origin);

  /// Does not count as taking the field.
  bool has(std::string_view name) const;

  /// A field that may appear once.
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

  /// A repeated field, written several times or as `[a, b]`.
  template <ParamValue T>
  std::vector<T> list(std::string_view name) const {
    return ListValues<T>(name);
  }

  /// An enum field, written by name or by number. `names[i]` is the name of `Enum` value i, or
  /// empty if there is none.
  template <class Enum>
  Enum choice(std::string_view name, std::initializer_list<std::string_view> names,
              Enum fallback) const {
    return static_cast<Enum>(FindChoice(name, names).value_or(static_cast<int>(fallback)));
  }

  /// A nested block that may appear once. An absent one is empty, so that defaults apply.
  Params block(std::string_view name) const;
  std::vector<Params> blocks(std::string_view name) const;

  /// Accepts fields, and all that they contain, that cannot change the result.
  void Ignore(std::initializer_list<std::string_view> names) const;

  /// Throws an Error that points at the field's line, or at the block's if the field is absent.
  [[noreturn]] void Fail(std::string_view name, std::string_view message) const;

  /// Throws for the first field, here or deeper, that nobody took. Net does this for layers.
  void RejectUnread() const;

 private:
  friend Params internal::ViewOf(std::shared_ptr<const internal::ParamsBlock> block);
  friend const internal::ParamsBlock& internal::BlockOf(const Params& params);

  explicit Params(std::shared_ptr<const internal::ParamsBlock> block);

  // Without the concept, which some compilers put into a symbol's name and others do not.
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
