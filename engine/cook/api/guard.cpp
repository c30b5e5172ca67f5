#include "engine/cook/api/guard.hpp"

#include <algorithm>
#include <array>
#include <new>
#include <string>
#include <string_view>
#include <vector>

#include "engine/cook/graph/error.hpp"
#include "engine/platform/status.hpp"
#include "engine/text/utf8.hpp"

namespace jink::cook {
namespace {

jink_status status_of(graph::Fault fault) {
  switch (fault) {
    case graph::Fault::invalid_model: return JINK_ERROR_FORMAT;
    case graph::Fault::unsupported: return JINK_ERROR_UNSUPPORTED;
    case graph::Fault::bad_option: return JINK_ERROR_ARGUMENT;
    case graph::Fault::limit: return JINK_ERROR_LIMIT;
    default: return JINK_ERROR_FILE;
  }
}

// The nearest place at or before `at` where a character begins.
std::size_t character_start(std::string_view text, std::size_t at) {
  while (at > 0 && continues_character(text[at])) --at;
  return at;
}

// Keeps line breaks, as where a parser shows its place.
std::string printable(std::string_view text) {
  std::string cleaned;
  while (!text.empty()) {
    const Utf8Character next = first_character(text);
    cleaned += next.printable || next.code == '\n' ? text.substr(0, next.bytes) : "?";
    text.remove_prefix(next.bytes);
  }
  return cleaned;
}

// In the order of graph::Limit.
constexpr std::array limit_names = {"file-bytes", "tensor-bytes", "arena-bytes", "fold-bytes",
                                    "rank",       "nodes",        "nesting",     "repeat-count"};

const char* flag_name(graph::Limit limit) { return limit_names.at(static_cast<std::size_t>(limit)); }

std::string message_of(const graph::Error& problem) {
  std::string message = printable(problem.what());
  if (problem.limit) {  // A parser's message goes on to show its place.
    message.insert(std::min(message.find('\n'), message.size()),
                   fmt::format("; raise it with --limit {}=VALUE", flag_name(*problem.limit)));
  }
  return message;
}

std::vector<jink_cook_remedy> remedies_of(const graph::Error& problem) {
  std::vector<jink_cook_remedy> remedies;
  for (const graph::Remedy& remedy : problem.remedies) {
    remedies.push_back({.option = remedy.option.c_str(), .name = remedy.name.c_str(), .value = remedy.value.c_str()});
  }
  if (!remedies.empty()) return remedies;  // What follows would be another way out, not a part of this one.
  for (const std::string& input : problem.inputs_to_freeze) {
    remedies.push_back({.option = "freeze", .name = input.c_str(), .value = ""});
  }
  if (problem.limit) remedies.push_back({.option = "limit", .name = flag_name(*problem.limit), .value = ""});
  return remedies;
}

jink_status report(const graph::Error& problem, const jink_cook_options* options, jink_error* error) {
  const jink_status status = status_of(problem.fault);
  std::string line = message_of(problem);
  if (options && options->explain) options->explain(options->explain_context, line.c_str());
  if (options && options->on_failure) {
    const std::vector<jink_cook_remedy> remedies = remedies_of(problem);
    const std::string node = printable(problem.node);
    const jink_cook_failure failure{.status = status,
                                    .message = line.c_str(),
                                    .node = node.c_str(),
                                    .remedies = remedies.data(),
                                    .remedy_count = remedies.size()};
    options->on_failure(options->explain_context, &failure);
  }
  if (!error) return status;

  std::ranges::replace(line, '\n', ' ');

  // The way out comes last, so a long message loses its middle.
  constexpr std::size_t room = sizeof error->message, tail = 180;
  if (line.size() >= room) {
    line = line.substr(0, character_start(line, room - tail - 10)) + " ... " +
           line.substr(character_start(line, line.size() - tail));
  }
  error->status = status;
  *std::ranges::copy(line, error->message).out = '\0';
  return status;
}

}  // namespace

jink_status guard(const jink_cook_options* options, jink_error* error, const std::function<void()>& action) noexcept {
  try {
    try {
      action();
      return JINK_OK;
    } catch (const graph::Error& problem) {
      return report(problem, options, error);
    } catch (const std::bad_alloc&) {
      throw;
    } catch (const std::exception& problem) {
      return report({graph::Fault::unsupported, fmt::format("internal error: {}", problem.what())}, options, error);
    }
  } catch (const std::bad_alloc&) {
    return jink::fail(error, JINK_ERROR_MEMORY, {"out of memory"});
  } catch (...) {
    return jink::fail(error, JINK_ERROR_ARGUMENT, {"a callback of the host threw an exception"});
  }
}

}  // namespace jink::cook
