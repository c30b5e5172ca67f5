#include "engine/cook/import/given.hpp"

#include <algorithm>
#include <charconv>
#include <limits>
#include <locale>
#include <optional>
#include <sstream>

#include "engine/cook/graph/error.hpp"

namespace jink::cook {
namespace {

using graph::fail;
using graph::Fault;
using graph::Tensor;
using graph::Type;

std::optional<std::int64_t> parse_integer(const std::string& word) {
  if (word == "true" || word == "false") return word == "true" ? 1 : 0;
  std::int64_t number = 0;
  const auto [end, problem] = std::from_chars(word.data(), word.data() + word.size(), number);
  return problem == std::errc{} && end == word.data() + word.size() ? std::optional(number) : std::nullopt;
}

std::optional<double> parse_real(const std::string& word) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  if (word == "inf" || word == "-inf") return word == "inf" ? infinity : -infinity;
  std::istringstream stream(word);
  stream.imbue(std::locale::classic());
  double number = 0;
  return stream >> number && stream.eof() ? std::optional(number) : std::nullopt;
}

// In i64 if all the numbers are whole, which keeps every digit, and otherwise in f64.
Tensor parse(std::string text, const std::string& input) {
  std::ranges::replace_if(text, [](char letter) { return letter == ',' || letter == '[' || letter == ']'; }, ' ');
  std::istringstream words(text);
  graph::Ints integers;
  std::vector<double> reals;
  for (std::string word; words >> word;) {
    const std::optional<std::int64_t> integer = parse_integer(word);
    const std::optional<double> real = integer ? static_cast<double>(*integer) : parse_real(word);
    if (!real) fail(Fault::bad_option, "--freeze {}: '{}' is not a number", input, word);
    if (integer) integers.push_back(*integer);
    reals.push_back(*real);
  }
  const graph::Shape shape{std::ssize(reals)};
  return integers.size() == reals.size() ? Tensor::from_ints(shape, integers)
                                         : Tensor::from_doubles(shape, reals, Type::f64);
}

}  // namespace

Tensor to_tensor(const Given& given, Type type, const std::string& input) {
  const auto* text = std::get_if<std::string>(&given);
  Tensor value = text ? parse(*text, input) : std::get<Tensor>(given);
  if (value.type() == type) return value;
  const std::vector<double> numbers = value.to_doubles();
  Tensor converted = is_integer(value.type()) && is_integer(type)
                         ? Tensor::from_ints(value.shape(), value.to_ints(), type)
                         : Tensor::from_doubles(value.shape(), numbers, type);
  if (!is_float(type) && converted.to_doubles() != numbers) {
    fail(Fault::bad_option, "--freeze {}: the input is {}, which cannot hold this value", input, name_of(type));
  }
  return converted;
}

}  // namespace jink::cook
