#include "loaders/nnef/syntax/text.hpp"

#include <algorithm>
#include <utility>

#include "engine/text/utf8.hpp"

namespace jink::nnef {
namespace {

constexpr std::size_t shown_each_side = 200;  // A generated file may be a single line.

std::string without_controls(std::string_view text) {
  std::string shown(text);
  std::ranges::replace_if(shown, [](unsigned char byte) { return byte < ' ' || byte == 0x7F; }, ' ');
  return shown;
}

}  // namespace

Text::Text(std::string name, cook::Bytes file)
    : name_(std::move(name)),
      file_(std::move(file)),
      characters_(reinterpret_cast<const char*>(file_.data.data()), file_.data.size()) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (characters_.starts_with(byte_order_mark)) characters_.remove_prefix(byte_order_mark.size());
  if (characters_.starts_with("\xFF\xFE") || characters_.starts_with("\xFE\xFF")) {
    graph::fail(graph::Fault::invalid_model, "{} is text in UTF-16; save it as UTF-8", name_);
  }
}

std::string_view Text::line_before(std::string_view part) const {
  const std::string_view before(characters_.data(), part.data());
  return before.substr(before.rfind('\n') + 1);
}

std::string Text::place_of(std::string_view part) const {
  const auto line = std::count(characters_.data(), part.data(), '\n') + 1;
  return fmt::format("{}:{}:{}", name_, line, count_characters(line_before(part)) + 1);
}

void Text::fail_at(std::string_view part, graph::Cause cause, std::string_view message) const {
  std::string_view left = line_before(part);
  if (left.size() > shown_each_side) left.remove_prefix(left.size() - shown_each_side);
  std::string_view right(part.data(), characters_.data() + characters_.size());
  right = right.substr(0, std::min(right.find_first_of("\r\n"), shown_each_side));
  graph::fail(cause, "{}: {}\n  {}{}\n  {}^", place_of(part), message, without_controls(left), without_controls(right),
              std::string(count_characters(left), ' '));
}

}  // namespace jink::nnef
