// Names come from model files, and must stay plain text wherever they are shown.
#pragma once

#include <string>
#include <string_view>

namespace jink::tools {

// For a terminal: control characters, direction overrides and bytes that are not UTF-8 become \xNN or \uNNNN.
std::string printable(std::string_view text);

// The same for a message, which keeps its line breaks and tabs.
std::string printable_lines(std::string_view text);

// The printable text between single quotes, as a message names a file or a tensor.
std::string quote(std::string_view text);

// For HTML and SVG, in an element or a quoted attribute.
std::string escape_markup(std::string_view text);

// One CSV field. Text that a spreadsheet would take for a formula gets a leading apostrophe.
std::string escape_csv(std::string_view text);

// One cell of a Markdown table.
std::string escape_markdown(std::string_view text);

// Inside a quoted label of Graphviz's DOT language.
std::string escape_dot(std::string_view text);

// One word of a command line, for this system's shell.
std::string escape_shell(std::string_view word);

// A path in a Make rule, as Make and Ninja read a depfile.
std::string escape_make(std::string_view path);

}  // namespace jink::tools
