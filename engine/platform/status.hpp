// Errors as values. Making a message neither allocates nor calls the C library's formatting, so a run may do it.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>

#include "jink/base.h"

namespace jink {

// A piece of a message: text, or an integer.
struct Phrase {
  Phrase(const char* words) : text(words ? words : "") {}
  template <std::integral Integer>
  Phrase(Integer integer) : number(static_cast<std::uint64_t>(integer)), is_signed(std::signed_integral<Integer>) {}

  const char* text = nullptr;
  std::uint64_t number = 0;
  bool is_signed = false;
};

// Joins the phrases into one terminated line of valid UTF-8. Names come from files, so control characters and stray
// bytes become '?', and an overlong phrase is cut to leave room for the rest.
void compose(std::span<char> line, std::initializer_list<Phrase> phrases);

// Fills in `error` unless it is null, and returns `status`.
[[nodiscard]] jink_status fail(jink_error* error, jink_status status, std::initializer_list<Phrase> phrases);

// "<name> is null".
[[nodiscard]] jink_status fail_null(jink_error* error, const char* name);

// Refuses an option struct in which a later release's field is set.
template <class Word, std::size_t count>
[[nodiscard]] jink_status check_reserved(const Word (&reserved)[count], const char* name, jink_error* error) {
  std::uint64_t set = 0;
  for (const Word word : reserved) set |= word;
  if (set == 0) [[likely]]
    return JINK_OK;
  return fail(error, JINK_ERROR_VERSION, {name, " was not zeroed, or sets an option from a later release of Jink"});
}

}  // namespace jink
