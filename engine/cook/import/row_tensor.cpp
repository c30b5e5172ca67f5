#include "engine/cook/import/row_tensor.hpp"

#include <algorithm>

namespace jink::cook {
namespace {

std::int64_t elements_after(const graph::Shape& shape, int axis) {
  return graph::element_count(std::span(shape).subspan(axis + 1));
}

}  // namespace

bool RowTensor::shared() const { return stride == 0 && one->shape == many->shape && one->constant == many->constant; }

std::optional<int> RowTensor::axis() const {
  if (one->shape.size() != many->shape.size()) return std::nullopt;
  const auto index = std::ranges::mismatch(one->shape, many->shape).in1 - one->shape.begin();
  if (index == std::ssize(one->shape)) return std::nullopt;
  graph::Shape grown = one->shape;
  grown[index] *= rows;
  return grown == many->shape ? std::optional(static_cast<int>(index)) : std::nullopt;
}

std::optional<std::int64_t> RowTensor::run() const {
  const std::int64_t extent = one->shape[*axis()], after = elements_after(one->shape, *axis());
  if (stride == 0) return extent;
  return stride % after == 0 && extent % (stride / after) == 0 ? std::optional(stride / after) : std::nullopt;
}

std::optional<std::int64_t> RowTensor::stride_for(std::int64_t run) const {
  if (one->shape[*axis()] % run != 0) return std::nullopt;
  return run * elements_after(one->shape, *axis());
}

bool RowTensor::has_runs(std::int64_t run) const {
  const std::optional<std::int64_t> wanted = stride_for(run);
  if (!wanted || !one->constant) return wanted == stride;
  const std::span<const std::byte> row = one->constant->bytes(), all = many->constant->bytes();
  const std::size_t size = *wanted * size_of(one->type);
  for (std::size_t piece = 0; piece * size < all.size(); ++piece) {
    if (!std::ranges::equal(all.subspan(piece * size, size), row.subspan(piece / rows * size, size))) return false;
  }
  return true;
}

bool RowTensor::indexes_own_rows(std::int64_t run, const RowTensor& data) const {
  const std::optional<std::int64_t> wanted = stride_for(run), data_run = data.run();
  if (!one->constant || !wanted || !data_run) return false;
  const std::int64_t extent = data.one->shape[*data.axis()];
  const graph::Ints row = one->constant->to_ints(), all = many->constant->to_ints();
  for (std::int64_t i = 0; i < std::ssize(all); ++i) {
    const std::int64_t piece = i / *wanted, alone = row[piece / rows * *wanted + i % *wanted];
    if (alone < 0 || alone >= extent) return false;
    if (all[i] != (alone / *data_run * rows + piece % rows) * *data_run + alone % *data_run) return false;
  }
  return true;
}

}  // namespace jink::cook
