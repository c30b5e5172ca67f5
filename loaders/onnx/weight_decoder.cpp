#include "loaders/onnx/weight_decoder.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstring>
#include <numeric>
#include <utility>

namespace jink::onnx {
namespace {

using graph::fail;
using graph::Fault;

static_assert(std::endian::native == std::endian::little, "ONNX stores tensors little-endian");

template <class Number>
cook::Bytes bytes_owning(std::vector<Number> numbers) {
  const auto owner = std::make_shared<const std::vector<Number>>(std::move(numbers));
  return {owner, std::as_bytes(std::span(*owner))};
}

// Small elements are stored one to each number of a wider field. This keeps the low `width` bytes of each.
template <class Number>
cook::Bytes narrow(const std::vector<Number>& numbers, std::size_t width) {
  const std::size_t size = numbers.size() * width;
  const std::shared_ptr<std::byte> data = graph::allocate_bytes(size);
  std::byte* next = data.get();
  for (const auto number : numbers) {
    std::memcpy(next, &number, width);
    next += width;
  }
  return {data, {data.get(), size}};
}

std::size_t parse_size(const proto::StringStringEntryProto& entry) {
  const std::string_view text = entry.value();
  std::size_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size()) {
    fail(Fault::invalid_model, "the {} of its external data, '{}', is not a number", entry.key(), text);
  }
  return value;
}

Tensor widen_floats(Element element, Shape shape, std::span<const std::byte> bytes) {
  Floats values(bytes.size() / 2);
  for (std::size_t i = 0; i < values.size(); ++i) {
    std::uint16_t bits = 0;
    std::memcpy(&bits, &bytes[2 * i], sizeof bits);
    values[i] = element == Element::f16 ? kernels::from_half(bits) : std::bit_cast<float>(std::uint32_t{bits} << 16);
  }
  return Tensor::from_floats(std::move(shape), std::move(values));
}

// For integers narrower than a byte, which fill each byte from its low end, and for bools, which may be any byte.
Tensor widen_to_bytes(Element element, Shape shape, std::span<const std::byte> bytes) {
  const Type type = carrier_of(element);
  const auto bits = static_cast<std::size_t>(bits_of(element));
  const auto count = static_cast<std::size_t>(graph::element_count(shape));
  const int sign = type == Type::i8 ? 1 << (bits - 1) : 0;
  const std::shared_ptr<std::byte> data = graph::allocate_bytes(count);
  for (std::size_t i = 0; i < count; ++i) {
    const int field = (std::to_integer<int>(bytes[i * bits / 8]) >> (i * bits % 8)) & ((1 << bits) - 1);
    data.get()[i] = static_cast<std::byte>(type == Type::boolean ? int{field != 0} : (field ^ sign) - sign);
  }
  return {type, std::move(shape), data};
}

Tensor alias_if_aligned(Type type, Shape shape, const cook::Bytes& bytes) {
  if (bytes.data.empty() || reinterpret_cast<std::uintptr_t>(bytes.data.data()) % kernels::size_of(type) != 0) {
    return Tensor::from_bytes(type, std::move(shape), bytes.data);
  }
  return {type, std::move(shape), {bytes.owner, bytes.data.data()}};
}

Tensor text_indices(Shape shape, std::size_t texts) {
  if (!std::cmp_equal(static_cast<std::int64_t>(graph::element_count(shape)), texts)) {
    fail(Fault::invalid_model, "a tensor of shape {} holds {} strings", graph::to_string(shape), texts);
  }
  Ints indices(texts);
  std::iota(indices.begin(), indices.end(), 0);
  return Tensor::from_ints(std::move(shape), indices);
}

// A sparse tensor's indices are either row-major positions or, as a matrix, coordinates.
Ints sparse_positions(const Tensor& indices, const Shape& shape) {
  const Ints numbers = indices.to_ints();
  const Shape bounds = indices.shape().size() == 2 ? shape : Shape{graph::element_count(shape)};
  if (bounds.empty() || numbers.size() % bounds.size() != 0) {
    fail(Fault::invalid_model, "sparse indices {} do not fit {}", graph::to_string(indices.shape()),
         graph::to_string(shape));
  }
  Ints positions(numbers.size() / bounds.size());
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    const std::int64_t bound = bounds[i % bounds.size()];
    if (numbers[i] < 0 || numbers[i] >= bound)
      fail(Fault::invalid_model, "sparse index {} is out of range", numbers[i]);
    std::int64_t& position = positions[i / bounds.size()];
    position = position * bound + numbers[i];
  }
  return positions;
}

}  // namespace

WeightDecoder::WeightDecoder(cook::Resolver resolver, const graph::Limits& limits)
    : resolver_(std::move(resolver)), limits_(limits) {}

Tensor WeightDecoder::decode(const proto::TensorProto& tensor) {
  if (tensor.has_segment()) fail(Fault::unsupported, "tensors in segments are not supported");
  const auto element = static_cast<Element>(tensor.data_type());
  if (element == Element::string)
    return text_indices(checked_shape(tensor.dims(), Element::i64), tensor.string_data().size());
  const int bits = bits_of(element);
  Shape shape = checked_shape(tensor.dims(), element);
  const auto size = static_cast<std::size_t>((graph::element_count(shape) * bits + 7) / 8);
  const cook::Bytes bytes = stored_bytes(tensor, size);
  if (bytes.data.size() != size) {
    fail(Fault::invalid_model, "{} {} takes {} bytes, but {} are stored", name_of(element), graph::to_string(shape),
         size, bytes.data.size());
  }
  if (element == Element::f16 || element == Element::bf16) return widen_floats(element, std::move(shape), bytes.data);
  if (element == Element::boolean || bits < 8) return widen_to_bytes(element, std::move(shape), bytes.data);
  const bool in_model_file = !bytes.owner && tensor.data_location() != proto::TensorProto::EXTERNAL;
  if (in_model_file) return Tensor::from_bytes(carrier_of(element), std::move(shape), bytes.data);
  return alias_if_aligned(carrier_of(element), std::move(shape), bytes);
}

Tensor WeightDecoder::decode(const proto::SparseTensorProto& tensor) {
  const Tensor values = decode(tensor.values());
  Shape shape = checked_shape(tensor.dims(), element_of(values.type()));
  const Ints positions = sparse_positions(decode(tensor.indices()), shape);
  if (std::ssize(positions) != values.count()) {
    fail(Fault::invalid_model, "a sparse tensor has {} values for {} indices", values.count(), positions.size());
  }
  const std::size_t width = kernels::size_of(values.type());
  const auto data = graph::allocate_bytes(static_cast<std::size_t>(graph::element_count(shape)) * width);
  for (std::size_t i = 0; i < positions.size(); ++i) {
    std::memcpy(data.get() + static_cast<std::size_t>(positions[i]) * width, &values.bytes()[i * width], width);
  }
  return {values.type(), std::move(shape), data};
}

Shape WeightDecoder::checked_shape(const std::vector<std::int64_t>& extents, Element element) const {
  const Shape shape(extents.begin(), extents.end());
  const auto width = static_cast<std::int64_t>(kernels::size_of(carrier_of(element)));
  if (graph::element_count(shape) > limits_.tensor_bytes / width) {
    fail(graph::Limit::tensor_bytes, "{} {} is over the limit of {} bytes for a tensor", name_of(element),
         graph::to_string(shape), limits_.tensor_bytes);
  }
  return shape;
}

// The elements as `raw_data` would hold them, from whichever field they are in.
cook::Bytes WeightDecoder::stored_bytes(const proto::TensorProto& tensor, std::size_t size) {
  if (tensor.data_location() == proto::TensorProto::EXTERNAL) return external_bytes(tensor, size);
  if (const std::string_view raw = tensor.raw_data(); !raw.empty()) return {nullptr, std::as_bytes(std::span(raw))};
  switch (const auto element = static_cast<Element>(tensor.data_type())) {
    case Element::f32: return bytes_owning(tensor.float_data());
    case Element::f64: return bytes_owning(tensor.double_data());
    case Element::i64: return bytes_owning(tensor.int64_data());
    case Element::u64: return bytes_owning(tensor.uint64_data());
    case Element::u32: return narrow(tensor.uint64_data(), sizeof(std::uint32_t));
    default: return narrow(tensor.int32_data(), static_cast<std::size_t>(std::max(bits_of(element) / 8, 1)));
  }
}

cook::Bytes WeightDecoder::external_bytes(const proto::TensorProto& tensor, std::size_t size) {
  std::string path;
  std::size_t offset = 0;
  std::size_t length = 0;
  for (const proto::StringStringEntryProto& entry : tensor.external_data()) {
    if (entry.key() == "location") path = entry.value();
    if (entry.key() == "offset") offset = parse_size(entry);
    if (entry.key() == "length") length = parse_size(entry);
  }
  if (path.empty()) fail(Fault::invalid_model, "its external data has no location");
  if (length == 0) length = size;
  std::replace(path.begin(), path.end(), '\\', '/');
  const cook::Bytes& file = external_file(path);
  if (offset > file.data.size() || length > file.data.size() - offset) {
    fail(Fault::invalid_model, "external data file '{}' is truncated: it has {} bytes, and {} are needed at offset {}",
         path, file.data.size(), length, offset);
  }
  return {file.owner, file.data.subspan(offset, length)};
}

const cook::Bytes& WeightDecoder::external_file(const std::string& path) {
  if (const auto found = files_.find(path); found != files_.end()) return found->second;
  std::optional<cook::Bytes> file = resolver_ ? resolver_(path) : std::nullopt;
  if (!file) {
    fail(Fault::io, "external data file '{}' was not found; keep it beside the model, or supply it through a resolver",
         path);
  }
  return files_.emplace(path, std::move(*file)).first->second;
}

}  // namespace jink::onnx
