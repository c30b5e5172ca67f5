#include "loaders/nnef/files/tensor_file.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <limits>
#include <utility>

#include "loaders/nnef/files/path.hpp"

namespace jink::nnef {
namespace {

using graph::fail;
using graph::Fault;
using graph::Shape;
using graph::Tensor;
using graph::Type;

enum class ItemType : std::uint16_t {
  floating,
  unsigned_integer,
  unsigned_quantized,
  signed_quantized,
  signed_integer,
  boolean,
};

constexpr std::array<std::uint8_t, 2> tensor_magic = {0x4E, 0xEF};

struct Header {
  std::array<std::uint8_t, 2> magic = tensor_magic;
  std::array<std::uint8_t, 2> version = {1, 0};
  std::uint32_t data_bytes = 0;
  std::uint32_t rank = 0;
  std::array<std::uint32_t, 8> extents{};
  std::uint32_t bits = 0;
  ItemType item_type = ItemType::floating;
  std::uint16_t vendor = 0;
  std::uint32_t is_signed = 0;  // How files from before `signed_integer` mark it.
  std::array<std::uint32_t, 18> reserved{};
};
static_assert(sizeof(Header) == 128 && std::endian::native == std::endian::little);

Header read_header(std::span<const std::byte> file) {
  Header header;
  if (file.size() < sizeof header) fail(Fault::invalid_model, "{} bytes are too few for its header", file.size());
  std::memcpy(&header, file.data(), sizeof header);
  if (header.magic != tensor_magic) fail(Fault::invalid_model, "it is not an NNEF tensor file");
  if (header.version[0] != 1) fail(Fault::unsupported, "it has version {}.{}", header.version[0], header.version[1]);
  if (header.rank > header.extents.size()) fail(Fault::invalid_model, "its rank is {}, more than 8", header.rank);
  if (header.vendor != 0) {
    fail(Fault::unsupported, "it has a vendor's item type (strings, complex numbers or block quantization)");
  }
  return header;
}

bool is_signed(const Header& header) {
  return header.item_type == ItemType::signed_quantized || header.item_type == ItemType::signed_integer ||
         (header.item_type == ItemType::unsigned_integer && header.is_signed != 0);
}

// The narrowest type that holds the items.
Type type_of(const Header& header) {
  const std::uint32_t bits = header.bits;
  if (header.item_type == ItemType::floating) {
    if (bits == 16) return Type::f16;
    if (bits == 32) return Type::f32;
    if (bits == 64) return Type::f64;
  } else if (header.item_type == ItemType::boolean) {
    if (bits == 1 || bits == 8) return Type::boolean;
  } else if (header.item_type < ItemType::boolean && bits > 0) {
    if (bits <= 8) return is_signed(header) ? Type::i8 : Type::u8;
    if (bits <= 16) return is_signed(header) ? Type::i16 : Type::u16;
    if (bits <= 32) return is_signed(header) ? Type::i32 : Type::u32;
    if (bits <= 64) return is_signed(header) ? Type::i64 : Type::u64;
  }
  fail(Fault::invalid_model, "there is no item type {} of {} bits", static_cast<int>(header.item_type), bits);
}

// Items of whole bytes are little-endian. Others follow each other as a stream of bits, the highest first.
std::uint64_t read_item(std::span<const std::byte> data, std::size_t index, std::size_t bits) {
  std::uint64_t item = 0;
  if (bits % 8 == 0) {
    std::memcpy(&item, &data[index * bits / 8], bits / 8);
    return item;
  }
  for (std::size_t bit = index * bits; bit < (index + 1) * bits; ++bit) {
    item = (item << 1) | ((std::to_integer<unsigned>(data[bit / 8]) >> (7 - bit % 8)) & 1);
  }
  return item;
}

Tensor unpack(const Header& header, Type type, const Shape& shape, std::span<const std::byte> data) {
  const auto count = static_cast<std::size_t>(graph::element_count(shape));
  const std::size_t size = kernels::size_of(type);
  const std::uint64_t sign = is_signed(header) ? std::uint64_t{1} << (header.bits - 1) : 0;
  const std::shared_ptr<std::byte> memory = graph::allocate_bytes(count * size);
  for (std::size_t i = 0; i < count; ++i) {
    std::uint64_t item = (read_item(data, i, header.bits) ^ sign) - sign;
    if (type == Type::boolean && item != 0) item = 1;
    std::memcpy(memory.get() + i * size, &item, size);
  }
  return {type, shape, memory};
}

Tensor widen_halves(const Shape& shape, std::span<const std::byte> data) {
  std::vector<float> values(data.size() / 2);
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = kernels::from_half(static_cast<std::uint16_t>(read_item(data, i, 16)));
  }
  return Tensor::from_floats(shape, std::move(values));
}

ItemType item_type_of(Type type) {
  if (kernels::is_float(type)) return ItemType::floating;
  if (type == Type::boolean) return ItemType::boolean;
  const bool has_sign = type == Type::i8 || type == Type::i16 || type == Type::i32 || type == Type::i64;
  return has_sign ? ItemType::signed_integer : ItemType::unsigned_integer;
}

std::vector<std::byte> pack_bits(std::span<const std::byte> flags) {
  std::vector<std::byte> packed((flags.size() + 7) / 8);
  for (std::size_t i = 0; i < flags.size(); ++i) packed[i / 8] |= flags[i] << (7 - i % 8);
  return packed;
}

}  // namespace

Tensor read_tensor_file(const cook::Bytes& file, const graph::Limits& limits) {
  const Header header = read_header(file.data);
  const Type type = type_of(header);
  const Shape shape(header.extents.begin(), header.extents.begin() + header.rank);
  const std::int64_t count = graph::element_count(shape);
  const auto size = static_cast<std::int64_t>(kernels::size_of(type == Type::f16 ? Type::f32 : type));
  const std::span<const std::byte> data = file.data.subspan(sizeof header);
  if (data.size() != header.data_bytes) {
    fail(Fault::invalid_model, "its header promises {} bytes of data, and it holds {}", header.data_bytes, data.size());
  }
  if (count / 8 > header.data_bytes || (count * header.bits + 7) / 8 != header.data_bytes) {
    fail(Fault::invalid_model, "its {} bytes of data do not fit the shape {} at {} bits an item", header.data_bytes,
         graph::to_string(shape), header.bits);
  }
  if (count > limits.tensor_bytes / size) {
    fail(graph::Limit::tensor_bytes, "it is larger than the limit of {} bytes for a tensor", limits.tensor_bytes);
  }

  if (type == Type::f16) return widen_halves(shape, data);
  if (type == Type::boolean || header.bits != size * 8) return unpack(header, type, shape, data);
  if (reinterpret_cast<std::uintptr_t>(data.data()) % kernels::size_of(type) != 0) {
    return Tensor::from_bytes(type, shape, data);
  }
  return {type, shape, std::shared_ptr<const std::byte>(file.owner, data.data())};
}

std::vector<std::byte> write_tensor_file(const Tensor& tensor) {
  const bool boolean = tensor.type() == Type::boolean;
  const std::vector<std::byte> packed = boolean ? pack_bits(tensor.bytes()) : std::vector<std::byte>{};
  const std::span<const std::byte> data = boolean ? std::span(packed) : tensor.bytes();
  Header header;
  if (tensor.shape().size() > header.extents.size() || data.size() > std::numeric_limits<std::uint32_t>::max()) {
    fail(Fault::unsupported, "an NNEF tensor file cannot hold the shape {}", graph::to_string(tensor.shape()));
  }
  header.data_bytes = static_cast<std::uint32_t>(data.size());
  for (const std::int64_t extent : tensor.shape()) header.extents[header.rank++] = static_cast<std::uint32_t>(extent);
  header.bits = boolean ? 1 : static_cast<std::uint32_t>(8 * kernels::size_of(tensor.type()));
  header.item_type = item_type_of(tensor.type());

  std::vector<std::byte> file(sizeof header + data.size());
  std::memcpy(file.data(), &header, sizeof header);
  std::ranges::copy(data, file.begin() + sizeof header);
  return file;
}

Variables::Variables(cook::Resolver resolver, const graph::Limits& limits)
    : resolver_(std::move(resolver)), limits_(limits) {}

const Tensor& Variables::load(const std::string& label) {
  const std::string path = path_of_label(label);
  if (const auto known = by_path_.find(path); known != by_path_.end()) return known->second;
  const std::optional<cook::Bytes> file = resolver_ ? resolver_(path) : std::nullopt;
  if (!file) fail(Fault::invalid_model, "the tensor labelled '{}' is missing: there is no file '{}'", label, path);
  try {
    return by_path_.emplace(path, read_tensor_file(*file, limits_)).first->second;
  } catch (const graph::Error& error) {
    throw error.within(fmt::format("the tensor labelled '{}'", label));
  }
}

}  // namespace jink::nnef
