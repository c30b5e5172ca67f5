#include "kernels/convert.hpp"

#include <cstring>
#include <limits>
#include <type_traits>

namespace jink::kernels {
namespace {

struct Half {
  std::uint16_t bits;
};
struct Boolean {
  std::uint8_t byte;
};

template <class To, class From>
To convert(From value) {
  if constexpr (std::is_same_v<From, Half>) {
    return convert<To>(from_half(value.bits));
  } else if constexpr (std::is_same_v<From, Boolean>) {
    return static_cast<To>(value.byte != 0);
  } else if constexpr (std::is_same_v<To, Half>) {
    return {to_half(static_cast<float>(value))};
  } else if constexpr (std::is_same_v<To, Boolean>) {
    return {static_cast<std::uint8_t>(value != 0)};
  } else if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To>) {
    using Range = std::numeric_limits<To>;
    if (value >= static_cast<From>(Range::max())) return Range::max();
    if (value > static_cast<From>(Range::min())) return static_cast<To>(value);
    return value < 0 ? Range::min() : To{0};
  } else {
    return static_cast<To>(value);
  }
}

template <class Visitor>
void with_element(Type type, Visitor visit) {
  switch (type) {
    case Type::f32: return visit(float{});
    case Type::f16: return visit(Half{});
    case Type::f64: return visit(double{});
    case Type::boolean: return visit(Boolean{});
    case Type::i8: return visit(std::int8_t{});
    case Type::u8: return visit(std::uint8_t{});
    case Type::i16: return visit(std::int16_t{});
    case Type::u16: return visit(std::uint16_t{});
    case Type::i32: return visit(std::int32_t{});
    case Type::u32: return visit(std::uint32_t{});
    case Type::i64: return visit(std::int64_t{});
    case Type::u64: return visit(std::uint64_t{});
  }
}

// Converts the contiguous masks and integers that come in bulk, in blocks that compilers make vectors of. Returns how
// many.
template <class To, class From>
std::size_t convert_blocks(void* to, const void* from, std::size_t count) {
  constexpr auto is_bulk = []<class T>(T) { return std::is_same_v<T, Boolean> || std::is_same_v<T, std::int32_t>; };
  constexpr std::size_t block = 16;
  std::size_t done = 0;
  constexpr bool is_rare = std::is_same_v<From, std::uint64_t> || std::is_same_v<To, std::uint64_t>;
  if constexpr (!is_rare && (is_bulk(From{}) || (is_bulk(To{}) && !std::is_floating_point_v<From>) ||
                             (std::is_integral_v<From> && std::is_integral_v<To>))) {
    for (; done + block <= count; done += block) {
      From given[block];
      To converted[block];
      std::memcpy(given, static_cast<const std::byte*>(from) + done * sizeof(From), sizeof given);
      for (std::size_t i = 0; i < block; ++i) converted[i] = convert<To>(given[i]);
      std::memcpy(static_cast<std::byte*>(to) + done * sizeof(To), converted, sizeof converted);
    }
  }
  return done;
}

}  // namespace

template <class Number>
void load_elements(Type type, const std::byte* from, std::ptrdiff_t stride, Number* to, std::size_t count) {
  with_element(type, [=](auto element) {
    const std::ptrdiff_t step = stride * static_cast<std::ptrdiff_t>(sizeof element);
    std::size_t i = stride == 1 ? convert_blocks<Number, decltype(element)>(to, from, count) : 0;
    for (; i < count; ++i) {
      std::memcpy(&element, from + static_cast<std::ptrdiff_t>(i) * step, sizeof element);
      to[i] = convert<Number>(element);
    }
  });
}

template <class Number>
void store_elements(Type type, std::byte* to, std::ptrdiff_t stride, const Number* from, std::size_t count) {
  with_element(type, [=](auto element) {
    const std::ptrdiff_t step = stride * static_cast<std::ptrdiff_t>(sizeof element);
    std::size_t i = stride == 1 ? convert_blocks<decltype(element), Number>(to, from, count) : 0;
    for (; i < count; ++i) {
      element = convert<decltype(element)>(from[i]);
      std::memcpy(to + static_cast<std::ptrdiff_t>(i) * step, &element, sizeof element);
    }
  });
}

template void load_elements(Type, const std::byte*, std::ptrdiff_t, float*, std::size_t);
template void load_elements(Type, const std::byte*, std::ptrdiff_t, double*, std::size_t);
template void load_elements(Type, const std::byte*, std::ptrdiff_t, std::int64_t*, std::size_t);
template void load_elements(Type, const std::byte*, std::ptrdiff_t, std::uint64_t*, std::size_t);
template void store_elements(Type, std::byte*, std::ptrdiff_t, const float*, std::size_t);
template void store_elements(Type, std::byte*, std::ptrdiff_t, const double*, std::size_t);
template void store_elements(Type, std::byte*, std::ptrdiff_t, const std::int64_t*, std::size_t);
template void store_elements(Type, std::byte*, std::ptrdiff_t, const std::uint64_t*, std::size_t);

}  // namespace jink::kernels
