#include "src/format/python_literal.hpp"

#include <fmt/format.h>
#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include <cstddef>
#include <iterator>

#include "src/core/errors.hpp"
#include "src/format/first_error.hpp"
#include "src/format/text.hpp"

namespace infer::format {
namespace {

// Protobuf's text has the strings, numbers and comments of Python.
using google::protobuf::io::Tokenizer;

std::string JsonString(const std::string& token, const std::string& origin) {
  std::string value;
  Tokenizer::ParseString(token, &value);
  // An escape such as \xe9 is a byte of UTF-8 for Python 2, and a Latin-1 letter for Python 3.
  if (token.find("\\x") != std::string::npos) value = DecodeText(value, "", origin).text;
  std::string json = "\"";
  for (const char c : value) {
    if (c == '"' || c == '\\' || static_cast<unsigned char>(c) < ' ') {
      fmt::format_to(std::back_inserter(json), "\\u{:04x}", static_cast<int>(c));
    } else {
      json += c;
    }
  }
  return json + '"';
}

}  // namespace

std::string PythonLiteralToJson(std::string_view text, const std::string& origin) {
  google::protobuf::io::ArrayInputStream stream(std::to_address(text.begin()),
                                                static_cast<int>(text.size()));
  FirstError error;
  Tokenizer tokens(&stream, &error);
  tokens.set_comment_style(Tokenizer::SH_COMMENT_STYLE);
  std::string json;
  int line = 0;
  for (tokens.Next(); error.line == 0 && tokens.current().type != Tokenizer::TYPE_END;) {
    const Tokenizer::Token token = tokens.current();
    tokens.Next();
    const std::string& next = tokens.current().text;
    json.append(static_cast<std::size_t>(token.line - line), '\n');
    line = token.line;
    const bool last_comma = token.text == "," && (next == "}" || next == "]" || next == ")");
    const bool prefix = token.text == "u" && tokens.current().type == Tokenizer::TYPE_STRING;
    if (last_comma || prefix) continue;
    if (token.type == Tokenizer::TYPE_STRING) {
      json += JsonString(token.text, origin);
    } else if (token.type == Tokenizer::TYPE_INTEGER && next == ":") {
      json += '"' + token.text + '"';
    } else if (token.text == "(" || token.text == ")") {
      json += token.text == "(" ? '[' : ']';
    } else {
      json += token.text + ' ';
    }
  }
  if (error.line == 0) return json;
  throw internal::LocatedError(fmt::format("{}:{}", origin, error.line), error.message);
}

}  // namespace infer::format
