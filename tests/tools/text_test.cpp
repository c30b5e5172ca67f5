#include <doctest/doctest.h>

#include "tests/tools/workspace.hpp"
#include "tools/text/escape.hpp"
#include "tools/text/failure.hpp"
#include "tools/text/parse.hpp"
#include "tools/text/plot.hpp"
#include "tools/text/table.hpp"
#include "tools/text/units.hpp"

namespace jink::test {
namespace {

using namespace tools;
using Words = std::vector<std::string>;

TEST_CASE("names stay text") {
  CHECK(printable("größe 模型") == "größe 模型");
  CHECK(printable("a\x1b[2J\n\xFF\xC2\x9B\xC0\x80\xE2\x82") == R"(a\x1b[2J\x0a\xff\u009b\xc0\x80\xe2\x82)");
  CHECK(printable_lines("a\n\tb\r") == "a\n\tb\\x0d");
  CHECK(escape_markup(R"(<a href="x">&')") == "&lt;a href=&quot;x&quot;&gt;&amp;&#39;");
  CHECK(escape_csv(R"(a,"b")") == R"("a,""b""")");
  CHECK(escape_csv(" =1+1") == "' =1+1");
  CHECK(escape_markdown("a|<b>") == R"(a\|\<b\>)");
  CHECK(escape_dot(R"(a"\)") == R"(a\"\\)");
  CHECK(escape_make("my $model #1:0") == R"(my\ $$model\ \#1\:0)");
}

TEST_CASE("a table lines up by characters") {
  Table table({left("name"), {"µs"}});
  table.add({"é", "123"});
  table.add({"longer"});
  CHECK(table.text(1) == " name     µs\n é       123\n longer\n");
  CHECK(table.markdown() == "| name | µs |\n|---|--:|\n| é | 123 |\n| longer |  |\n");
  CHECK(table.csv() == "name,µs\né,123\nlonger,\n");
}

TEST_CASE("numbers keep three digits") {
  CHECK(format_number(0.4123) == "0.412");
  CHECK(format_number(9.999) == "10.0");
  CHECK(format_number(4096.2) == "4096");
  CHECK(format_bytes(1536 << 10) == "1.50 MiB");
}

TEST_CASE("values are read as people type them") {
  CHECK(split_list(" [1, 8 ,20] ") == Words{"1", "8", "20"});
  CHECK(split_list("(8,)") == Words{"8"});
  CHECK(split_list("[]").empty());
  CHECK(split_assignment("a=b:0 = N,3", "") == std::pair<std::string, std::string>("a=b:0", "N,3"));
  CHECK(parse_number(" 16.7\r", 0, 100) == 16.7);
  CHECK(parse_size("2 GiB") == std::uint64_t{2} << 30);
  CHECK(parse_size("64k") == 65536);
  CHECK(parse_choice("AVX2", Words{"neon", "avx2"}) == 1);
  CHECK_THROWS_AS(split_list("1,,2"), Failure);
  for (const char* bad : {"", "16,7", "nan", "-1", "5ms", "1e999"}) CHECK_THROWS_AS(parse_number(bad, 0, 100), Failure);
  for (const char* bad : {"", "-1", "1.5", "0", "99999999999999999999"})
    CHECK_THROWS_AS(parse_integer(bad, 1, 9), Failure);
  for (const char* bad : {"G", "2GB", "9999999999999G"}) CHECK_THROWS_AS(parse_size(bad), Failure);
}

TEST_CASE("a plot spans its points, and leaves out those that have no logarithm") {
  Plot plot{"title", {"x", {"first", "second"}}, {"y"}};
  plot.add("<b>", {0, 3});
  plot.add("<b>", {1, 40});
  plot.add("<b>", {1, 0});
  const std::string svg = draw_svg(plot);
  for (const char* part : {">2</text>", ">50</text>", ">second</text>", "&lt;b&gt;: 40"}) CHECK_HOLDS(svg, part);
  for (const char* part : {">1</text>", ">100</text>", "<b>", "inf", "nan"}) CHECK(svg.find(part) == svg.npos);
}

}  // namespace
}  // namespace jink::test
