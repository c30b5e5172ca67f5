#include "tools/text/table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "engine/text/utf8.hpp"
#include "tools/text/escape.hpp"
#include "tools/text/units.hpp"

namespace jink::tools {
namespace {

using Line = std::vector<std::string>;

Line escaped(Line cells, std::string (*escape)(std::string_view)) {
  for (std::string& cell : cells) cell = escape(cell);
  return cells;
}

}  // namespace

Table::Table(std::vector<Column> columns) : lines_(1) {
  for (Column& column : columns) {
    aligns_.push_back(column.align);
    lines_[0].push_back(std::move(column.title));
  }
}

void Table::add(std::vector<std::string> cells) {
  cells.resize(aligns_.size());
  lines_.push_back(std::move(cells));
}

void Table::remove_first_column() {
  aligns_.erase(aligns_.begin());
  for (Line& line : lines_) line.erase(line.begin());
}

std::string Table::text(std::size_t indent) const {
  std::vector<Line> lines;
  std::vector<std::size_t> widths(aligns_.size());
  for (const Line& line : lines_) {
    lines.push_back(escaped(line, printable));
    for (std::size_t i = 0; i < widths.size(); ++i) widths[i] = std::max(widths[i], count_characters(lines.back()[i]));
  }
  std::string result;
  for (Line& line : lines) {
    for (std::size_t i = 0; i < widths.size(); ++i) {
      line[i].insert(aligns_[i] == Align::left ? line[i].size() : 0, widths[i] - count_characters(line[i]), ' ');
    }
    const std::string joined = join(line, "  ");
    result.append(indent, ' ').append(joined, 0, joined.find_last_not_of(' ') + 1) += '\n';
  }
  return result;
}

std::string Table::markdown() const {
  std::string result;
  for (const Line& line : lines_) {
    result += fmt::format("| {} |\n", join(escaped(line, escape_markdown), " | "));
    if (&line != &lines_.front()) continue;
    for (const Align align : aligns_) result += align == Align::left ? "|---" : "|--:";
    result += "|\n";
  }
  return result;
}

std::string Table::csv() const {
  std::string result;
  for (const Line& line : lines_) result += join(escaped(line, escape_csv), ",") + '\n';
  return result;
}

std::string Table::html() const {
  std::string result = "<table>\n";
  for (const Line& line : lines_) {
    const char* tag = &line == &lines_.front() ? "th" : "td";
    result += "<tr>";
    for (std::size_t i = 0; i < line.size(); ++i) {
      const char* style = aligns_[i] == Align::left ? "" : " class=\"number\"";
      result += fmt::format("<{0}{1}>{2}</{0}>", tag, style, escape_markup(line[i]));
    }
    result += "</tr>\n";
  }
  return result + "</table>\n";
}

}  // namespace jink::tools
