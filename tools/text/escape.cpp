#include "tools/text/escape.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstddef>

#include "engine/text/utf8.hpp"

namespace jink::tools {
namespace {

std::string escape_controls(std::string_view text, std::string_view kept) {
  std::string result;
  while (!text.empty()) {
    const Utf8Character next = first_character(text);
    if (next.printable || kept.find(text[0]) != std::string_view::npos) {
      result += text.substr(0, next.bytes);
    } else if (next.bytes == 1) {
      result += fmt::format("\\x{:02x}", static_cast<unsigned>(next.code));
    } else {
      result += fmt::format("\\u{:04x}", static_cast<unsigned>(next.code));
    }
    text.remove_prefix(next.bytes);
  }
  return result;
}

std::string with_prefix_before(std::string_view text, std::string_view special, char prefix) {
  std::string result;
  for (const char letter : text) {
    if (special.find(letter) != std::string_view::npos) result += prefix;
    result += letter;
  }
  return result;
}

}  // namespace

std::string printable(std::string_view text) { return escape_controls(text, ""); }

std::string printable_lines(std::string_view text) { return escape_controls(text, "\n\t"); }

std::string quote(std::string_view text) { return fmt::format("'{}'", printable(text)); }

std::string escape_markup(std::string_view text) {
  std::string result;
  for (const char letter : printable(text)) {
    switch (letter) {
      case '&': result += "&amp;"; break;
      case '<': result += "&lt;"; break;
      case '>': result += "&gt;"; break;
      case '"': result += "&quot;"; break;
      case '\'': result += "&#39;"; break;
      default: result += letter;
    }
  }
  return result;
}

std::string escape_csv(std::string_view text) {
  std::string field = printable(text);
  const std::size_t first = field.find_first_not_of(' ');
  if (first != std::string::npos && field.find_first_of("=+-@") == first) field.insert(field.begin(), '\'');
  if (field.find_first_of(",;\"") == std::string::npos) return field;
  return fmt::format("\"{}\"", with_prefix_before(field, "\"", '"'));
}

std::string escape_markdown(std::string_view text) { return with_prefix_before(printable(text), "\\|<>[]`*&", '\\'); }

std::string escape_dot(std::string_view text) { return with_prefix_before(printable(text), "\\\"", '\\'); }

std::string escape_shell(std::string_view word) {
  const auto is_plain = [](char letter) {
    return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
           std::string_view("0123456789_-+=.,/:").find(letter) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return std::string(word);
#ifdef _WIN32
  return fmt::format("\"{}\"", with_prefix_before(printable(word), "\"", '"'));
#else
  std::string quoted = "'";
  for (const char letter : printable(word)) quoted += letter == '\'' ? R"('\'')" : std::string(1, letter);
  return quoted + '\'';
#endif
}

std::string escape_make(std::string_view path) {
  return with_prefix_before(with_prefix_before(path, " #:", '\\'), "$", '$');
}

}  // namespace jink::tools
