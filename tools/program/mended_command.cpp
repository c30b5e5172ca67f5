#include "tools/program/mended_command.hpp"

#include <algorithm>

#include "tools/text/escape.hpp"
#include "tools/text/units.hpp"

namespace jink::tools {
namespace {

// The flag and its value may be two words, or one with an equals sign.
void remove_flag(std::vector<std::string>& words, const std::string& flag, const std::string& value_start) {
  std::erase_if(words, [&](const std::string& word) { return word.starts_with(flag + '=' + value_start); });
  const auto matches = [&](const std::string& word, const std::string& next) {
    return word == flag && next.starts_with(value_start);
  };
  for (auto found = words.begin(); (found = std::adjacent_find(found, words.end(), matches)) != words.end();) {
    found = words.erase(found, found + 2);
  }
}

}  // namespace

std::string mended_command(std::vector<std::string> words, std::span<const Remedy> remedies) {
  for (const Remedy& remedy : remedies) {
    const std::string value_start = remedy.name.empty() ? "" : remedy.name + '=';
    remove_flag(words, remedy.flag, value_start);
    words.insert(std::ranges::find(words, "--"), {remedy.flag, value_start + remedy.value});
  }
  for (std::string& word : words) word = escape_shell(word);
  return join(words, " ");
}

}  // namespace jink::tools
