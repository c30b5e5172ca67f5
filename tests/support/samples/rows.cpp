#include "tests/support/samples/rows.hpp"

#include <new>
#include <numeric>
#include <random>
#include <stdexcept>

#include "kernels/convert.hpp"

namespace jink::test {
namespace {

std::vector<std::uint64_t> counting(std::size_t count) {
  std::vector<std::uint64_t> keys(count);
  std::iota(keys.begin(), keys.end(), 0);
  return keys;
}

// Numbers from -4 to 4.
void fill_row(const jink_tensor_info& tensor, std::minstd_rand& engine, std::byte* row) {
  std::vector<float> values(tensor.row_elements);
  for (float& value : values) value = static_cast<float>(engine() % 8001) / 1000 - 4;
  kernels::store_elements(static_cast<kernels::Type>(tensor.type), row, 1, values.data(), values.size());
}

}  // namespace

Rows::Rows(const Model& model, std::size_t rows) : Rows(model, counting(rows)) {}

Rows::Rows(const Model& model, std::vector<std::uint64_t> keys) : keys_(std::move(keys)), ticks_(keys_.size()) {
  for (std::size_t index = 0; index < model.info().input_count; ++index) {
    const jink_tensor_info& tensor = model.input(index);
    ByteVector& bytes = input_bytes_.emplace_back(keys_.size() * tensor.row_bytes);
    for (std::size_t row = 0; row < keys_.size(); ++row) {
      std::minstd_rand engine(static_cast<std::uint32_t>(keys_[row] * 977 + index + 1));
      fill_row(tensor, engine, bytes.data() + row * tensor.row_bytes);
    }
    inputs.push_back(tensor.noise ? jink_input{} : jink::input(bytes, tensor.row_bytes));
  }
  for (std::size_t index = 0; index < model.info().output_count; ++index) {
    const std::size_t row_bytes = model.output(index).row_bytes;
    outputs.push_back(jink::output(output_bytes_.emplace_back(keys_.size() * row_bytes, std::byte{0xee}), row_bytes));
  }
  run = make_run(keys_.size(), inputs, outputs);
  run.keys = keys_.data();
  run.ticks = ticks_.data();
}

ByteVector Rows::result(std::size_t row) const {
  ByteVector joined;
  for (const ByteVector& bytes : output_bytes_) {
    const auto part = std::span(bytes).subspan(row * bytes.size() / keys_.size(), bytes.size() / keys_.size());
    joined.insert(joined.end(), part.begin(), part.end());
  }
  return joined;
}

std::vector<ByteVector> Rows::results() const {
  std::vector<ByteVector> all;
  for (std::size_t row = 0; row < keys_.size(); ++row) all.push_back(result(row));
  return all;
}

BackwardExecutor::BackwardExecutor() : jink_executor{} {
  workspace_bytes = 1 << 20;
  if (workspace.allocate({}, workspace_bytes, "a test", nullptr)) throw std::bad_alloc();
  run = [](jink_executor&, jink_runner& runner, const jink_run& request, jink_error* error) {
    const jink_status status = runtime::begin(runner, request, error);
    return status == JINK_OK ? runtime::finish(runner, {}, error) : status;
  };
  spread = [](jink_executor& base, const runtime::Task& task) {
    auto& self = static_cast<BackwardExecutor&>(base);
    (task.workspace_bytes != 0 ? self.row_pieces : self.step_pieces) += task.count;
    for (std::uint32_t piece = task.count; piece-- != 0;) {
      task.run(task.context, piece, piece + 1, piece % 2 != 0 ? self.workspace.data() : nullptr);
    }
  };
}

jink_allocator CountingAllocator::allocator() {
  const auto allocate = [](void* context, std::size_t size, std::size_t alignment) -> void* {
    auto& self = *static_cast<CountingAllocator*>(context);
    if (++self.calls == self.failing_call) return nullptr;
    self.live_bytes += size;
    return std::memset(::operator new(size, std::align_val_t{alignment}), 0xcd, size);
  };
  const auto deallocate = [](void* context, void* memory, std::size_t size, std::size_t alignment) {
    static_cast<CountingAllocator*>(context)->live_bytes -= size;
    ::operator delete(memory, std::align_val_t{alignment});
  };
  return {allocate, deallocate, this};
}

}  // namespace jink::test
