#include "engine/platform/status.hpp"

#include <algorithm>
#include <charconv>
#include <string_view>

#include "engine/text/utf8.hpp"

namespace jink {
namespace {

constexpr std::size_t longest_phrase = 200;

class LineWriter {
 public:
  explicit LineWriter(std::span<char> line) : room_(line) { room_[0] = '\0'; }

  void write_text(std::string_view text) {
    for (std::size_t written = 0; !text.empty();) {
      if (written >= longest_phrase) return write("...");
      const Utf8Character next = first_character(text);
      write(next.printable ? std::string_view(text.data(), next.bytes) : "?");
      text.remove_prefix(next.bytes);
      written += next.bytes;
    }
  }

  void write_number(std::uint64_t number, bool is_signed) {
    if (is_signed && static_cast<std::int64_t>(number) < 0) {
      write("-");
      number = 0 - number;
    }
    char digits[20];
    write({digits, std::to_chars(digits, std::end(digits), number).ptr});
  }

 private:
  // Once a piece does not fit, the line is closed.
  void write(std::string_view piece) {
    if (piece.size() >= room_.size()) {
      room_ = {};
      return;
    }
    *std::copy(piece.begin(), piece.end(), room_.begin()) = '\0';
    room_ = room_.subspan(piece.size());
  }

  std::span<char> room_;
};

}  // namespace

void compose(std::span<char> line, std::initializer_list<Phrase> phrases) {
  LineWriter writer(line);
  for (const Phrase& phrase : phrases) {
    phrase.text ? writer.write_text(phrase.text) : writer.write_number(phrase.number, phrase.is_signed);
  }
}

jink_status fail(jink_error* error, jink_status status, std::initializer_list<Phrase> phrases) {
  if (error) {
    error->status = status;
    compose(error->message, phrases);
  }
  return status;
}

jink_status fail_null(jink_error* error, const char* name) {
  return fail(error, JINK_ERROR_ARGUMENT, {name, " is null"});
}

}  // namespace jink
