#include "tools/models/request.hpp"

#include <algorithm>
#include <cstring>

#include "tools/text/escape.hpp"
#include "tools/text/failure.hpp"

namespace jink::tools {

Request::Request(const Model& model, std::size_t rows)
    : model_(model),
      lengths_(model.info().length_count),
      row_lengths_(rows * lengths_.size()),
      input_buffers_(allocate(inputs_of(model), rows, false)),
      output_buffers_(allocate(outputs_of(model), rows, true)) {
  for (Buffer& buffer : input_buffers_) inputs_.push_back(input(buffer.bytes.span()));
  for (Buffer& buffer : output_buffers_) outputs_.push_back(output(buffer.bytes.span()));
  settings = make_run(rows, inputs_, outputs_);
  settings.length_count = static_cast<std::uint32_t>(lengths_.size());
  settings.lengths = lengths_.data();
  settings.row_lengths = row_lengths_.data();
}

void Request::fill(const InputRows& source, std::size_t first_row) {
  std::ranges::copy(source.lengths, lengths_.begin());
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    const jink_tensor_info& tensor = input_buffers_[i].tensor;
    auto& [buffer_tensor, rows, bytes] = tensor.kept ? output_buffers_[tensor.state_partner] : input_buffers_[i];
    inputs_[i] = source.data[i] || tensor.kept ? input(bytes.span()) : jink_input{};
    for (std::size_t row = 0; tensor.cache && row < rows; ++row) {
      std::memcpy(&bytes.span()[row * tensor.row_bytes], &source.cached_tokens, sizeof source.cached_tokens);
    }
    const std::size_t row_bytes = model_.input_size(i, lengths_.data());
    if (!source.data[i] || row_bytes == 0) continue;
    for (std::size_t row = 0; row < rows; ++row) {
      const std::size_t from = tensor.batching == JINK_BATCHING_NONE ? 0 : (first_row + row) % source.count;
      std::copy_n(&(*source.data[i])[from * row_bytes], row_bytes, &bytes.span()[row * row_bytes]);
    }
  }
}

void Request::run(Runner& runner) const {
  jink_error error;
  if (runner.run(settings, &error) != JINK_OK) throw Failure(error.message);
}

Arrays Request::inputs() const {
  Arrays arrays;
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    const auto& [tensor, rows, bytes] = input_buffers_[i];
    if (inputs_[i].data == nullptr || tensor.kept) continue;
    const SizedTensor sized = input_at(model_, i, lengths_);
    arrays.push_back(join_rows(sized, bytes.span().first(rows * sized.row_bytes), rows));
  }
  return arrays;
}

std::vector<Request::Buffer> Request::allocate(const std::vector<jink_tensor_info>& tensors, std::size_t rows,
                                               bool holds_kept_state) {
  std::vector<Buffer> buffers;
  for (const auto& tensor : tensors) {
    const std::size_t count = tensor.batching == JINK_BATCHING_NONE ? 1 : rows;
    buffers.push_back(
        {tensor, count, AlignedBytes(tensor.kept && !holds_kept_state ? 0 : bytes_for_rows(tensor, rows))});
  }
  return buffers;
}

Arrays Request::output_arrays(std::size_t index) const {
  const auto& [tensor, rows, bytes] = output_buffers_[index];
  if (!tensor.computed || settings.rows == 0) {
    const SizedTensor sized = tensor.computed ? SizedTensor{tensor} : output_at(model_, index, lengths_);
    return {join_rows(sized, bytes.span().first(rows * sized.row_bytes), rows)};
  }

  // The one row that serves all is the run's last.
  const auto sized_at = [&](std::size_t row, std::size_t row_count) {
    const std::size_t first = (settings.rows - row_count + row) * lengths_.size();
    return output_at(model_, index, std::span(row_lengths_).subspan(first, lengths_.size()));
  };
  Arrays each;
  std::vector<std::byte> all;
  for (std::size_t row = 0; row < rows; ++row) {
    const SizedTensor sized = sized_at(row, rows);
    const auto data = bytes.span().subspan(row * tensor.row_bytes, sized.row_bytes);
    all.insert(all.end(), data.begin(), data.end());
    each.push_back(join_rows(sized, data, 1));
    each.back().name += fmt::format("[{}]", row);
  }
  const bool are_alike = std::ranges::all_of(each, [&](const Array& row) { return row.shape == each[0].shape; });
  return are_alike ? Arrays{join_rows(sized_at(0, rows), all, rows)} : each;
}

Arrays Request::outputs() const {
  Arrays arrays;
  for (std::size_t i = 0; i < output_buffers_.size(); ++i) {
    if (output_buffers_[i].tensor.kept) continue;
    for (Array& array : output_arrays(i)) {
      const bool listed_twice = find_array(arrays, array.name) != nullptr;
      if (!listed_twice) arrays.push_back(std::move(array));
    }
  }
  return arrays;
}

Arrays Request::next_state() const {
  Arrays arrays;
  for (std::size_t i = 0; i < output_buffers_.size(); ++i) {
    const auto& [tensor, rows, bytes] = output_buffers_[i];
    if (tensor.state_partner == JINK_NONE) continue;
    const jink_tensor_info& input = model_.input(tensor.state_partner);
    Arrays next = tensor.varies ? output_arrays(i) : Arrays{join_rows(input, bytes.span(), rows)};
    if (next.size() != 1) fail("the rows of {} differ in shape, so they cannot run on together", quote(tensor.name));
    next[0].name = input.name;
    arrays.push_back(std::move(next[0]));
  }
  return arrays;
}

Runner create_runner(const Model& model, const jink_runner_options& options) {
  jink_error error;
  Runner runner = Runner::create(model, options, &error);
  if (!runner) throw Failure(error.message);
  return runner;
}

}  // namespace jink::tools
