// The programs work in UTF-8 throughout. On Windows, arguments and the console are otherwise in a code page.
#pragma once

#include <string>
#include <vector>

namespace jink::tools {

// The arguments of `main`, without the program's name.
std::vector<std::string> utf8_arguments(int argc, char** argv);

// While it lives, the console shows what is printed as UTF-8.
class Utf8Console {
 public:
  Utf8Console();
  ~Utf8Console();
  Utf8Console(const Utf8Console&) = delete;
  Utf8Console& operator=(const Utf8Console&) = delete;

 private:
  unsigned earlier_code_page_;
};

}  // namespace jink::tools
