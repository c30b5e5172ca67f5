#include "tools/program/console.hpp"

#ifdef _WIN32
#include <windows.h>
// This needs windows.h first.
#include <shellapi.h>

#include <filesystem>
#include <memory>
#endif

namespace jink::tools {
namespace {

// Returns the code page that it replaces.
unsigned set_code_page([[maybe_unused]] unsigned page) {
#ifdef _WIN32
  const unsigned earlier = GetConsoleOutputCP();
  SetConsoleOutputCP(page);
  return earlier;
#else
  return 0;
#endif
}

constexpr unsigned utf8_code_page = 65001;

}  // namespace

std::vector<std::string> utf8_arguments(int argc, [[maybe_unused]] char** argv) {
#ifdef _WIN32
  const std::unique_ptr<wchar_t*, decltype(&LocalFree)> wide(CommandLineToArgvW(GetCommandLineW(), &argc), LocalFree);
  if (!wide) throw std::bad_alloc();
  std::vector<std::string> arguments;
  for (int i = 1; i < argc; ++i) {
    const std::u8string text = std::filesystem::path(wide.get()[i]).u8string();
    arguments.emplace_back(text.begin(), text.end());
  }
  return arguments;
#else
  return {argv + 1, argv + argc};
#endif
}

Utf8Console::Utf8Console() : earlier_code_page_(set_code_page(utf8_code_page)) {}

Utf8Console::~Utf8Console() { set_code_page(earlier_code_page_); }

}  // namespace jink::tools
