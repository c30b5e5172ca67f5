#include "engine/cook/graph/tensor.hpp"

#include <algorithm>
#include <cassert>
#include <cstring>
#include <new>

#include "engine/cook/graph/error.hpp"
#include "kernels/convert.hpp"

namespace jink::graph {
namespace {

std::size_t byte_count(Type type, const Shape& shape) {
  return static_cast<std::size_t>(element_count(shape)) * size_of(type);
}

void check_count(const Shape& shape, std::size_t count) {
  if (static_cast<std::size_t>(element_count(shape)) != count) {
    fail(Fault::invalid_model, "a tensor of shape {} cannot hold {} values", to_string(shape), count);
  }
}

template <class Number>
Tensor converted(Type type, Shape shape, std::span<const Number> values) {
  check_count(shape, values.size());
  auto data = allocate_bytes(byte_count(type, shape));
  kernels::store_elements(type, data.get(), 1, values.data(), values.size());
  return {type, std::move(shape), std::move(data)};
}

template <class Number>
std::vector<Number> elements_of(const Tensor& tensor) {
  std::vector<Number> values(static_cast<std::size_t>(tensor.count()));
  kernels::load_elements(tensor.type(), tensor.bytes().data(), 1, values.data(), values.size());
  return values;
}

}  // namespace

std::shared_ptr<std::byte> allocate_uninitialized(std::size_t size) {
  static constexpr std::align_val_t line{64};
  return {static_cast<std::byte*>(::operator new(size, line)), [](std::byte* data) { ::operator delete(data, line); }};
}

std::shared_ptr<std::byte> allocate_bytes(std::size_t size) {
  auto data = allocate_uninitialized(size);
  std::memset(data.get(), 0, size);
  return data;
}

Tensor::Tensor(Type type, Shape shape, std::shared_ptr<const std::byte> data)
    : type_(type), shape_(std::move(shape)), data_(std::move(data)) {}

Tensor Tensor::from_bytes(Type type, Shape shape, std::span<const std::byte> bytes) {
  if (byte_count(type, shape) != bytes.size()) {
    fail(Fault::invalid_model, "a tensor of {} {} needs {} bytes, and has {}", name_of(type), to_string(shape),
         byte_count(type, shape), bytes.size());
  }
  auto data = allocate_uninitialized(bytes.size());
  std::ranges::copy(bytes, data.get());
  return {type, std::move(shape), std::move(data)};
}

Tensor Tensor::from_floats(Shape shape, std::vector<float> values) {
  check_count(shape, values.size());
  const auto owner = std::make_shared<std::vector<float>>(std::move(values));
  return {Type::f32, std::move(shape), {owner, reinterpret_cast<const std::byte*>(owner->data())}};
}

Tensor Tensor::from_ints(Shape shape, std::span<const std::int64_t> values, Type type) {
  return converted(type, std::move(shape), values);
}

Tensor Tensor::from_doubles(Shape shape, std::span<const double> values, Type type) {
  return converted(type, std::move(shape), values);
}

Tensor Tensor::scalar(Type type, double value) { return from_doubles({}, {&value, 1}, type); }

std::span<const std::byte> Tensor::bytes() const { return {data_.get(), byte_count(type_, shape_)}; }

std::span<const float> Tensor::floats() const {
  assert(type_ == Type::f32);
  return {reinterpret_cast<const float*>(data_.get()), static_cast<std::size_t>(count())};
}

Ints Tensor::to_ints() const { return elements_of<std::int64_t>(*this); }

std::vector<double> Tensor::to_doubles() const { return elements_of<double>(*this); }

Tensor Tensor::reshaped(Shape shape) const {
  check_count(shape, static_cast<std::size_t>(count()));
  return {type_, std::move(shape), data_};
}

bool Tensor::operator==(const Tensor& other) const {
  if (type_ != other.type_ || shape_ != other.shape_) return false;
  const std::size_t size = bytes().size();
  return size == 0 || data_ == other.data_ || std::memcmp(data_.get(), other.data_.get(), size) == 0;
}

}  // namespace jink::graph
