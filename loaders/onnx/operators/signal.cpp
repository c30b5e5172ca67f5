// Fourier transforms, windows and the mel filter bank.
#include <cmath>
#include <numbers>

#include "engine/cook/compose/fourier.hpp"
#include "loaders/onnx/operators/table.hpp"

namespace jink::onnx {
namespace {

// Cuts or pads the time axis of [..., time, parts].
Operand with_length(const Operand& signal, std::int64_t length) {
  return signal.pad_axis(-2, 0, length - signal.extent(-2));
}

// All n bins of a real signal's spectrum, from the first n / 2 + 1.
Operand mirror_spectrum(const Operand& half, std::int64_t n) {
  const Operand front = with_length(half, n / 2 + 1);
  const Operand conjugate = tabulate(half.builder(), half.type(), {2}, [](std::int64_t i) { return i == 0 ? 1 : -1; });
  return concat({front, front.slice(-2, 1, (n - 1) / 2).reverse(-2) * conjugate}, -2);
}

Results dft(Call& call) {
  std::int64_t axis = call.opset() < 20 ? call.integer("axis", 1) : -2;
  if (call.opset() >= 20 && call.optional_input(2)) axis = call.integer_input(2, "the axis");
  const Operand input = call.input(0);
  if (input.axis(axis) == input.rank() - 1) invalid("the last axis holds the real and imaginary parts");
  const Operand signal = input.move_axis(axis, -2);
  const bool inverse = call.flag("inverse");
  const bool one_sided = call.flag("onesided");
  const std::int64_t natural = inverse && one_sided ? 2 * (signal.extent(-2) - 1) : signal.extent(-2);
  const std::int64_t n =
      checked_size(call.optional_input(1) ? call.integer_input(1, "dft_length") : natural, "dft_length");
  if (!inverse) return graph::dft(with_length(signal, n), one_sided ? n / 2 + 1 : n).move_axis(-2, axis);
  const Operand sums = graph::dft(one_sided ? mirror_spectrum(signal, n) : with_length(signal, n), n, true);
  return ((one_sided ? sums.slice(-1, 0, 1) : sums) / static_cast<double>(n)).move_axis(-2, axis);
}

Results stft(Call& call) {
  // PyTorch leaves out the axis of the parts.
  const Operand signal = call.input(0).rank() == 2 ? call.input(0).unsqueeze({2}) : call.input(0);
  const std::optional<Operand> window = call.optional_input(2);
  const std::int64_t length =
      call.optional_input(3) || !window ? call.integer_input(3, "frame_length") : std::int64_t{window->count()};
  const graph::Framing framing{.length = length, .step = call.integer_input(1, "frame_step"), .window = window};
  return short_time_dft(signal, framing, call.flag("onesided", true) ? length / 2 + 1 : length);
}

Operand table(Call& call, const Shape& shape, const std::function<double(std::int64_t)>& value) {
  return converted(tabulate(call.builder(), Type::f64, shape, value), call.element("output_datatype", Element::f32));
}

// a0 - a1 * cos(angle) + a2 * cos(2 * angle), over one turn.
Operand cosine_window(Call& call, double a0, double a1, double a2) {
  const std::int64_t size = checked_size(call.integer_input(0, "the size"), "the size");
  const auto period = static_cast<double>(call.flag("periodic", true) ? size : size - 1);
  return table(call, {size}, [&](std::int64_t i) {
    const double angle = 2 * std::numbers::pi * static_cast<double>(i) / period;
    return a0 - a1 * std::cos(angle) + a2 * std::cos(2 * angle);
  });
}

Results hann_window(Call& call) { return cosine_window(call, 0.5, 0.5, 0); }
Results blackman_window(Call& call) { return cosine_window(call, 0.42, 0.5, 0.08); }

Results hamming_window(Call& call) {
  if (call.opset() < 29) return cosine_window(call, 25.0 / 46, 21.0 / 46, 0);
  return cosine_window(call, call.number("alpha", 0.54F), call.number("beta", 0.46F), 0);
}

// Triangles whose corners are evenly spaced in mel, each moved down to a whole bin.
Results mel_weight_matrix(Call& call) {
  const std::int64_t bands = checked_size(call.integer_input(0, "num_mel_bins"), "num_mel_bins");
  const std::int64_t length = checked_size(call.integer_input(1, "dft_length"), "dft_length");
  const double bins_per_hertz = static_cast<double>(length + 1) / call.number_input(2, "sample_rate");
  const double low = std::log1p(call.number_input(3, "lower_edge_hertz") / 700);
  const double high = std::log1p(call.number_input(4, "upper_edge_hertz") / 700);
  const auto corner = [&](std::int64_t i) {
    const double mel = low + (high - low) * static_cast<double>(i) / static_cast<double>(bands + 2);
    return std::floor(700 * std::expm1(mel) * bins_per_hertz);
  };
  return table(call, {length / 2 + 1, bands}, [&](std::int64_t i) {
    const std::int64_t band = i % bands;
    const std::int64_t bin = i / bands;
    const double offset = static_cast<double>(bin) - corner(band + 1);
    if (offset == 0) return 1.0;
    const double width = std::abs(corner(offset < 0 ? band : band + 2) - corner(band + 1));
    return std::abs(offset) < width ? 1 - std::abs(offset) / width : 0.0;
  });
}

constexpr Operator signal_table[] = {
    {"BlackmanWindow", 17, blackman_window},    {"DFT", 17, dft},
    {"HammingWindow", 17, hamming_window},      {"HannWindow", 17, hann_window},
    {"MelWeightMatrix", 17, mel_weight_matrix}, {"STFT", 17, stft},
};

}  // namespace

Family signal_operators() { return signal_table; }

}  // namespace jink::onnx
