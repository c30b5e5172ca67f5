#include "tools/program/command.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <new>
#include <utility>

#include "jink/base.h"
#include "tools/program/console.hpp"
#include "tools/program/mended_command.hpp"
#include "tools/text/escape.hpp"
#include "tools/text/failure.hpp"

namespace jink::tools {
namespace {

constexpr int failure_status = 1;
constexpr int usage_status = 2;

void parse_and_run(CLI::App& app, int argc, char** argv) {
  try {
    std::vector<std::string> arguments = utf8_arguments(argc, argv);
    std::ranges::reverse(arguments);  // As CLI11 takes them.
    app.parse(std::move(arguments));
  } catch (const CLI::CallForVersion& version) {
    print(fmt::format("{}\n", version.what()));
  } catch (const CLI::Success&) {
    print(app.help());
  }
}

}  // namespace

Command Command::subcommand(const std::string& name, const std::string& help) {
  app_->require_subcommand(0, 1);
  return Command(*app_->add_subcommand(name, help));
}

void Command::option(const std::string& name, const std::string& value_name, const std::string& help,
                     const Reader& read) {
  const auto read_each = [name, read](const CLI::results_t& values) {
    try {
      for (const std::string& value : values) read(value);
    } catch (const Failure& failure) {
      throw CLI::ValidationError(name, failure.what());
    }
    return true;
  };
  app_->add_option(name, read_each, help)->type_name(value_name)->take_all()->group(heading_);
}

void Command::option(const std::string& name, const std::string& value_name, const std::string& help,
                     std::string& value) {
  option(name, value_name, help, [&value](const std::string& text) {
    if (text.empty()) fail("the value is empty");
    if (!value.empty()) fail("it may be given only once");
    value = text;
  });
}

void Command::flag(const std::string& name, const std::string& help, bool& value) {
  app_->add_flag(name, value, help)->group(heading_);
}

void Command::argument(const std::string& name, const std::string& help, std::string& value) {
  app_->add_option(name, value, help)->type_name("")->required();
}

void Command::arguments(const std::string& name, const std::string& help, std::vector<std::string>& values) {
  app_->add_option(name, values, help)->type_name("")->required();
}

void Command::action(std::function<void()> run) { app_->callback(std::move(run)); }

int run_program(const std::string& name, const std::string& help, int argc, char** argv,
                const std::function<void(Command)>& define) {
#ifdef SIGXFSZ
  std::signal(SIGXFSZ, SIG_IGN);  // A quota on file size is then an error that can be reported and cleaned up after.
#endif
  const Utf8Console console;
  try {
    CLI::App app(help, name);
    app.allow_windows_style_options(false);  // Tensor names often start with a slash.
    app.get_formatter()->column_width(32);
    app.set_version_flag("--version", fmt::format("{} {}", name, jink_version()));
    define(Command(app));
    if (argc > 1) {
      parse_and_run(app, argc, argv);
      return 0;
    }
    note(app.help());
    return usage_status;
  } catch (const CLI::ParseError& error) {
    note(fmt::format("{}: {} (see --help)", name, error.what()));
    return usage_status;
  } catch (const Failure& failure) {
    note(fmt::format("{}: {}", name, failure.what()));
    if (!failure.remedies.empty()) {
      std::vector<std::string> words = utf8_arguments(argc, argv);
      words.insert(words.begin(), name);
      note("    " + mended_command(std::move(words), failure.remedies));
    }
  } catch (const std::bad_alloc&) {
    note(name + ": out of memory");
  } catch (const std::exception& error) {
    note(fmt::format("{}: {}", name, error.what()));
  }
  return failure_status;
}

void print(const std::string& text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    fail("cannot write to standard output: {}", std::strerror(errno));
  }
}

void note(const std::string& line) { std::fputs((printable_lines(line) + '\n').c_str(), stderr); }

}  // namespace jink::tools
