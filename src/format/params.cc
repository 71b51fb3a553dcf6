#include "infer/params.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <iterator>
#include <limits>

#include "infer/io.hpp"
#include "src/core/errors.hpp"
#include "src/format/file.hpp"
#include "src/format/prototxt.hpp"
#include "src/format/wrong_file.hpp"

namespace infer {
namespace {

using internal::LocatedError;
using internal::ParamsBlock;
using internal::ParamsField;

template <class T, class... Base>
std::optional<T> FromChars(std::string_view text, Base... base) {
  T value{};
  const char* end = std::to_address(text.end());
  const auto result = std::from_chars(std::to_address(text.begin()), end, value, base...);
  return result.ec == std::errc() && result.ptr == end ? std::optional(value) : std::nullopt;
}

/// How protobuf text spells a T without quotes.
template <class T>
struct Spelling;

template <>
struct Spelling<bool> {
  static constexpr std::string_view kName = "true or false";

  static std::optional<bool> Parse(std::string_view word) {
    if (word == "true" || word == "True" || word == "t" || word == "1") return true;
    if (word == "false" || word == "False" || word == "f" || word == "0") return false;
    return std::nullopt;
  }
};

template <>
struct Spelling<int> {
  static constexpr std::string_view kName = "a whole number within the limits of 32 bits";

  static std::optional<int> Parse(std::string_view word) {
    const bool negative = word.starts_with('-');
    word.remove_prefix(negative ? 1 : 0);
    const bool hex = word.starts_with("0x") || word.starts_with("0X");
    const auto size = hex ? FromChars<std::uint32_t>(word.substr(2), 16)
                          : FromChars<std::uint32_t>(word, word.starts_with('0') ? 8 : 10);
    const std::int64_t value = std::int64_t{size.value_or(0)} * (negative ? -1 : 1);
    return size && std::in_range<int>(value) ? std::optional<int>(value) : std::nullopt;
  }
};

template <std::floating_point T>
struct Spelling<T> {
  static constexpr std::string_view kName = "a number";

  static std::optional<T> Parse(std::string_view word) {
    std::optional<double> value = FromChars<double>(word);
    if (!value && (word.ends_with('f') || word.ends_with('F'))) {
      value = FromChars<double>(word.substr(0, word.size() - 1));
    }
    return value ? std::optional(static_cast<T>(*value)) : std::nullopt;
  }
};

[[noreturn]] void FailType(const ParamsBlock& block, const ParamsField& field,
                           std::string_view wanted) {
  const std::string found = field.block    ? "a block"
                            : field.quoted ? fmt::format(R"(the string "{}")", field.value)
                                           : field.value;
  throw LocatedError(block.Location(field.line),
                     fmt::format(R"("{}" must be {}, not {})", field.name, wanted, found));
}

template <class T>
T ValueOf(const ParamsBlock& block, const ParamsField& field) {
  if constexpr (std::same_as<T, std::string>) {
    if (!field.quoted) FailType(block, field, "a string in quotes");
    return field.value;
  } else {
    const std::optional<T> value = field.quoted ? std::nullopt : Spelling<T>::Parse(field.value);
    if (!value) FailType(block, field, Spelling<T>::kName);
    return *value;
  }
}

void NoteAsked(const ParamsBlock& block, std::string_view name) {
  if (std::ranges::find(block.asked, name) == block.asked.end()) block.asked.emplace_back(name);
}

std::vector<const ParamsField*> TakeAll(const ParamsBlock& block, std::string_view name) {
  NoteAsked(block, name);
  std::vector<const ParamsField*> found;
  for (const ParamsField& field : block.fields) {
    if (field.name != name) continue;
    field.taken = true;
    found.push_back(&field);
  }
  return found;
}

const ParamsField* TakeOne(const ParamsBlock& block, std::string_view name) {
  const auto found = TakeAll(block, name);
  if (found.size() > 1) {
    throw LocatedError(block.Location(found[1]->line),
                       fmt::format(R"("{}" may be given only once, and already is on line {})",
                                   name, found[0]->line));
  }
  return found.empty() ? nullptr : found[0];
}

Params BlockOf(const ParamsBlock& parent, const ParamsField& field) {
  if (!field.block) FailType(parent, field, "a block, { ... }");
  return internal::ViewOf(field.block);
}

void TakeWithContents(const ParamsField& field) {
  field.taken = true;
  if (field.block) std::ranges::for_each(field.block->fields, TakeWithContents);
}

}  // namespace

Params internal::ViewOf(std::shared_ptr<const ParamsBlock> block) {
  return Params(std::move(block));
}

const internal::ParamsBlock& internal::BlockOf(const Params& params) { return *params.block_; }

Params::Params() : block_(std::make_shared<ParamsBlock>()) {}

Params::Params(std::shared_ptr<const ParamsBlock> block) : block_(std::move(block)) {}

Params Params::Parse(std::string_view text, const std::string& origin) {
  return Params(format::ParsePrototxt(text, origin));
}

bool Params::has(std::string_view name) const {
  NoteAsked(*block_, name);
  return std::ranges::find(block_->fields, name, &ParamsField::name) != block_->fields.end();
}

template <class T>
std::optional<T> Params::FindValue(std::string_view name) const {
  const ParamsField* field = TakeOne(*block_, name);
  return field != nullptr ? std::optional(ValueOf<T>(*block_, *field)) : std::nullopt;
}

template <class T>
std::vector<T> Params::ListValues(std::string_view name) const {
  std::vector<T> values;
  for (const auto* field : TakeAll(*block_, name)) values.push_back(ValueOf<T>(*block_, *field));
  return values;
}

template std::optional<bool> Params::FindValue(std::string_view) const;
template std::optional<int> Params::FindValue(std::string_view) const;
template std::optional<float> Params::FindValue(std::string_view) const;
template std::optional<double> Params::FindValue(std::string_view) const;
template std::optional<std::string> Params::FindValue(std::string_view) const;
template std::vector<bool> Params::ListValues(std::string_view) const;
template std::vector<int> Params::ListValues(std::string_view) const;
template std::vector<float> Params::ListValues(std::string_view) const;
template std::vector<double> Params::ListValues(std::string_view) const;
template std::vector<std::string> Params::ListValues(std::string_view) const;

std::optional<int> Params::FindChoice(std::string_view name,
                                      std::initializer_list<std::string_view> names) const {
  const ParamsField* field = TakeOne(*block_, name);
  if (field == nullptr) return std::nullopt;
  const auto by_name = static_cast<int>(std::ranges::find(names, field->value) - names.begin());
  const int index = Spelling<int>::Parse(field->value).value_or(by_name);
  if (index < 0 || index >= std::ssize(names) || names.begin()[index].empty()) {
    std::vector<std::string_view> allowed(names);
    std::erase(allowed, "");
    FailType(*block_, *field, fmt::format("one of {}", fmt::join(allowed, ", ")));
  }
  return index;
}

Params Params::block(std::string_view name) const {
  if (const ParamsField* field = TakeOne(*block_, name)) return BlockOf(*block_, *field);
  return Params(std::make_shared<ParamsBlock>(ParamsBlock{.origin = block_->origin,
                                                          .subject = block_->subject,
                                                          .line = block_->line,
                                                          .absent_from = block_}));
}

std::vector<Params> Params::blocks(std::string_view name) const {
  std::vector<Params> found;
  for (const auto* field : TakeAll(*block_, name)) found.push_back(BlockOf(*block_, *field));
  return found;
}

void Params::Ignore(std::initializer_list<std::string_view> names) const {
  for (const std::string_view name : names) {
    for (const auto* field : TakeAll(*block_, name)) TakeWithContents(*field);
  }
}

void Params::Fail(std::string_view name, std::string_view message) const {
  const auto field = std::ranges::find(block_->fields, name, &ParamsField::name);
  if (field != block_->fields.end()) throw LocatedError(block_->Location(field->line), message);
  // A field that is missing may be there, misspelt; so may its block, or a field that replaces it.
  const ParamsBlock& block = block_->absent_from ? *block_->absent_from : *block_;
  for (const ParamsField& other : block.fields) {
    if (other.taken || std::ranges::count(block.asked, other.name) > 0) continue;
    const std::string_view meant = internal::Closest(other.name, block.asked);
    if (meant.empty()) continue;
    throw LocatedError(block.Location(other.line),
                       fmt::format(R"({}; is "{}" meant to be "{}"?)", message, other.name, meant));
  }
  throw LocatedError(block_->Location(block_->line), message);
}

void Params::FailMissing(std::string_view name) const {
  Fail(name, fmt::format(R"("{}" is required)", name));
}

void Params::RejectUnread() const {
  const std::vector<internal::UnreadField> unread = internal::UnreadFields(*block_);
  if (!unread.empty()) throw LocatedError(unread[0].Location(), unread[0].Cause());
}

std::string internal::UnreadField::Cause() const {
  return fmt::format(R"(unknown field "{}"{})", field->name, DidYouMean(field->name, block->asked));
}

std::vector<internal::UnreadField> internal::UnreadFields(const ParamsBlock& block) {
  std::vector<UnreadField> unread;
  for (const ParamsField& field : block.fields) {
    if (!field.taken) {
      unread.push_back({&block, &field});
    } else if (field.block) {
      std::ranges::copy(UnreadFields(*field.block), std::back_inserter(unread));
    }
  }
  return unread;
}

Params ReadParams(const std::filesystem::path& file) {
  return internal::At(file.string(), [&] {
    const format::FileContents contents(file, limits::kPrototxtBytes);
    format::RejectFailedDownload(contents.bytes());
    return Params::Parse(contents.bytes(), file.string());
  });
}

}  // namespace infer
