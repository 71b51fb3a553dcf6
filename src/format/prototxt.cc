#include "src/format/prototxt.hpp"

#include <fmt/format.h>
#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include <utility>

#include "src/core/errors.hpp"
#include "src/core/limits.hpp"
#include "src/format/first_error.hpp"
#include "src/format/text.hpp"

namespace infer::internal {

std::string ParamsBlock::Location(int at_line) const {
  std::string location = at_line > 0 ? fmt::format("{}:{}", origin, at_line) : origin;
  return subject.empty() ? location : fmt::format("{}: {}", location, subject);
}

std::shared_ptr<ParamsBlock> ParamsBlock::Copy(const std::string& new_subject) const {
  auto copy = std::make_shared<ParamsBlock>(*this);
  copy->subject = new_subject;
  for (ParamsField& field : copy->fields) {
    if (field.block) field.block = field.block->Copy(new_subject);
  }
  return copy;
}

}  // namespace infer::internal

namespace infer::format {
namespace {

namespace io = google::protobuf::io;
using internal::ParamsBlock;
using internal::ParamsField;
using io::Tokenizer;

class Parser {
 public:
  Parser(std::string_view text, std::string origin)
      : origin_(std::move(origin)),
        stream_(text.data(), static_cast<int>(text.size())),
        tokens_(&stream_, &error_) {
    tokens_.set_comment_style(Tokenizer::SH_COMMENT_STYLE);
    tokens_.set_allow_f_after_float(true);
  }

  std::shared_ptr<ParamsBlock> ParseFile() {
    auto file = std::make_shared<ParamsBlock>(ParamsBlock{.origin = origin_});
    Advance();
    while (!Sees(Tokenizer::TYPE_END)) ParseField(*file, 0);
    return file;
  }

 private:
  void ParseField(ParamsBlock& parent, int depth) {
    if (!Sees(Tokenizer::TYPE_IDENTIFIER)) FailExpecting("a field's name");
    if (tokens_.current().text.size() > limits::kNameBytes)
      Fail(line(), fmt::format("a name exceeds the limit of {} bytes", limits::kNameBytes));
    const ParamsField field{.name = tokens_.current().text, .line = line()};
    Advance();
    const bool colon = Take(":");
    if (!Take("[")) {
      parent.fields.push_back(ParseValue(field, colon, depth));
    } else if (!Take("]")) {
      do {
        parent.fields.push_back(ParseValue(field, colon, depth));
      } while (Take(","));
      if (!Take("]")) FailExpecting(R"("," or "]")");
    }
    if (!Take(",")) Take(";");
  }

  ParamsField ParseValue(ParamsField field, bool after_colon, int depth) {
    if (++fields_ > limits::kFields)
      Fail(line(), fmt::format("the file exceeds the limit of {} fields", limits::kFields));
    if (Take("{")) {
      field.block = ParseBlock(field, "}", depth + 1);
    } else if (Take("<")) {
      field.block = ParseBlock(field, ">", depth + 1);
    } else if (!after_colon) {
      FailExpecting(fmt::format(R"(":" or "{{" after "{}")", field.name));
    } else if (Sees(Tokenizer::TYPE_STRING)) {
      field.quoted = true;
      for (; Sees(Tokenizer::TYPE_STRING); Advance()) {
        Tokenizer::ParseStringAppend(tokens_.current().text, &field.value);
      }
    } else {
      if (Take("-")) field.value = "-";
      if (Sees(Tokenizer::TYPE_SYMBOL) || Sees(Tokenizer::TYPE_END)) {
        FailExpecting(fmt::format(R"(a value for "{}")", field.name));
      }
      field.value += tokens_.current().text;
      Advance();
    }
    return field;
  }

  std::shared_ptr<ParamsBlock> ParseBlock(const ParamsField& field, std::string_view closer,
                                          int depth) {
    if (depth > limits::kNesting)
      Fail(line(), fmt::format("blocks nest more than {} deep", limits::kNesting));
    auto block = std::make_shared<ParamsBlock>(ParamsBlock{.origin = origin_, .line = field.line});
    while (!Take(closer)) {
      if (Sees(Tokenizer::TYPE_END)) {
        Fail(field.line, fmt::format(R"(the "{}" block that opens here lacks its closing "{}")",
                                     field.name, closer));
      }
      ParseField(*block, depth);
    }
    return block;
  }

  int line() { return tokens_.current().line + 1; }
  bool Sees(Tokenizer::TokenType type) { return tokens_.current().type == type; }

  bool Take(std::string_view symbol) {
    if (!Sees(Tokenizer::TYPE_SYMBOL) || tokens_.current().text != symbol) return false;
    Advance();
    return true;
  }

  void Advance() {
    tokens_.Next();
    if (error_.line == 0) return;
    const std::string& text = tokens_.current().text;
    const bool foreign = !text.empty() && static_cast<unsigned char>(text[0]) >= 0x80;
    Fail(error_.line, foreign ? "a character that is not ASCII, such as a curly quote, stands "
                                "outside a string or a comment"
                              : error_.message);
  }

  [[noreturn]] void FailExpecting(std::string_view expected) {
    if (Sees(Tokenizer::TYPE_SYMBOL) && tokens_.current().text == "$") {
      Fail(line(),
           "this is a template, in which `$` begins a placeholder; fill those in, or run the "
           "script that does");
    }
    const std::string found = Sees(Tokenizer::TYPE_END)
                                  ? "the end of the file"
                                  : fmt::format("`{:.40}`", tokens_.current().text);
    Fail(line(), fmt::format("expected {}, but found {}", expected, found));
  }

  [[noreturn]] void Fail(int at_line, std::string_view cause) const {
    throw internal::LocatedError(fmt::format("{}:{}", origin_, at_line), cause);
  }

  std::string origin_;
  io::ArrayInputStream stream_;
  FirstError error_;
  Tokenizer tokens_;
  std::size_t fields_ = 0;
};

/// Text pasted from a web page is indented with no-break spaces, which are two bytes in UTF-8 and
/// the second of those in Windows-1252. Those in strings are data.
std::string WithPlainSpaces(std::string_view text) {
  constexpr std::string_view kNoBreakSpace = "\xC2\xA0";
  std::string plain;
  char closer = '\0';  // What ends the string or the comment that is open.
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (closer == '\0' && (c == kNoBreakSpace[1] || text.substr(i).starts_with(kNoBreakSpace))) {
      plain += ' ';
      continue;
    }
    plain += c;
    if (closer == '\0') {
      if (c == '"' || c == '\'') closer = c;
      if (c == '#') closer = '\n';
    } else if (c == closer || c == '\n') {
      closer = '\0';
    } else if (c == '\\' && closer != '\n' && i + 1 < text.size()) {
      plain += text[++i];
    }
  }
  return plain;
}

}  // namespace

std::shared_ptr<ParamsBlock> ParsePrototxt(std::string_view bytes, const std::string& origin) {
  return internal::At(origin, [&] {
    if (bytes.size() > limits::kPrototxtBytes)
      throw Error(
          fmt::format("the text exceeds the limit of {} MiB", limits::kPrototxtBytes >> 20));
    const std::string text = WithPlainSpaces(PlainText(bytes));
    return Parser(text, origin).ParseFile();
  });
}

std::string Quoted(std::string_view bytes) {
  std::string text;
  for (const unsigned char byte : bytes) {
    const bool plain = byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\';
    text += plain ? fmt::format("{:c}", static_cast<char>(byte)) : fmt::format("\\{:03o}", byte);
  }
  return '"' + text + '"';
}

}  // namespace infer::format
