#include "engine/cook/compose/fourier.hpp"

#include <cmath>
#include <complex>
#include <numbers>

namespace jink::graph {
namespace {

// Beyond this length, two passes with small matrices cost less than one with a matrix that overflows the cache.
constexpr std::int64_t longest_direct = 128;

// The powers of exp(-2 pi i / n), or of its conjugate.
class Roots {
 public:
  Roots(std::int64_t n, bool inverse) {
    const auto exact_zero = [](double x) { return std::abs(x) < 1e-15 ? 0 : x; };
    for (std::int64_t k = 0; k < n; ++k) {
      const double angle = (inverse ? 2 : -2) * std::numbers::pi * static_cast<double>(k) / static_cast<double>(n);
      powers_.emplace_back(exact_zero(std::cos(angle)), exact_zero(std::sin(angle)));
    }
  }

  // As `entry`, for the transform of a whole frame. The first and the middle bin of a real frame are real, and where
  // they are negative their phase is +pi. PyTorch exports the phase as `imaginary > 0 ? +pi : -pi`, which is right only
  // by the luck of an FFT's rounding. So those bins lean that way here, by far less than one rounding.
  double frame_entry(std::int64_t sample, std::int64_t bin, std::int64_t to) const {
    constexpr double lean = -0x1p-40;
    const bool is_real_bin = 2 * bin % std::ssize(powers_) == 0;
    return is_real_bin && to == 1 ? lean * entry(sample * bin, 0, 0) : entry(sample * bin, 0, to);
  }

  // The real matrix that multiplies by a power: what part `from` of a number adds to part `to` of the product.
  double entry(std::int64_t power, std::int64_t from, std::int64_t to) const {
    const std::complex<double> root = powers_[static_cast<std::size_t>(power) % powers_.size()];
    if (from == to) return root.real();
    return from == 0 ? root.imag() : -root.imag();
  }

 private:
  std::vector<std::complex<double>> powers_;
};

Operand direct_dft(const Operand& signal, std::int64_t bins, bool inverse) {
  const std::int64_t n = signal.extent(-2);
  const std::int64_t parts = signal.extent(-1);
  const Roots roots(n, inverse);
  const Operand matrix = tabulate(signal.builder(), signal.type(), {n * parts, bins * 2}, [&](std::int64_t i) {
    const std::int64_t row = i / (bins * 2);
    const std::int64_t column = i % (bins * 2);
    if (parts == 1 && !inverse) return roots.frame_entry(row, column / 2, column % 2);
    return roots.entry((row / parts) * (column / 2), row % parts, column % 2);
  });
  const int axis = signal.axis(-2);
  return matmul(signal.reshape_axes(axis, axis + 2, {n * parts}), matrix).reshape_axes(axis, axis + 1, {bins, 2});
}

// Multiplies element [j, k] of [batch, rows, columns, 2] by the root's power j * k.
Operand twiddle(const Operand& x, bool inverse) {
  const std::int64_t columns = x.extent(2);
  const Roots roots(x.extent(1) * columns, inverse);
  const auto term = [&](std::int64_t from) {
    const Operand factors = tabulate(x.builder(), x.type(), x.extents(1, 4), [&](std::int64_t i) {
      return roots.entry((i / 2 / columns) * (i / 2 % columns), from, i % 2);
    });
    return x.slice(3, from, 1) * factors;
  };
  const Operand from_real = term(0);
  return from_real + term(1);
}

// One Cooley-Tukey step: transforms of length `first`, twiddles, and then transforms of length n / first.
Operand factorized_dft(const Operand& signal, std::int64_t first, std::int64_t bins, bool inverse) {
  const int axis = signal.axis(-2);
  const Extent batch = signal.count(0, axis);
  const std::int64_t second_bins = (bins + first - 1) / first;
  const Operand grid = signal.reshape({batch, first, signal.extent(-2) / first, signal.extent(-1)});
  const Operand halfway = twiddle(dft(grid.move_axis(1, 2), first, inverse), inverse);
  return dft(halfway.move_axis(1, 2), second_bins, inverse)
      .move_axis(1, 2)
      .reshape({batch, second_bins * first, 2})
      .slice(1, 0, bins)
      .reshape_axes(0, 1, signal.extents(0, axis));
}

// [..., time, parts] -> [..., frames, length, parts]
Operand split_frames(const Operand& signal, std::int64_t length, std::int64_t step) {
  const std::int64_t frames = (signal.extent(-2) - length) / step + 1;
  const int axis = signal.axis(-2);
  if (frames == 1) return signal.slice(axis, 0, length).unsqueeze({axis});
  if (length % step == 0 && length / step <= 16) {
    // Each frame is a few consecutive hops, so the frames are a join of shifted views.
    Operands shifted;
    for (std::int64_t start = 0; start < length; start += step) {
      shifted.push_back(signal.slice(axis, start, frames * step).reshape_axes(axis, axis + 1, {frames, step}));
    }
    return concat(shifted, axis + 1);
  }
  const Operand indices = tabulate(signal.builder(), Type::i32, {frames, length}, [&](std::int64_t i) {
    const std::int64_t frame = i / length;
    return static_cast<double>(frame * step + i % length);
  });
  return signal.gather(indices, axis);
}

// For a signal whose length varies. A strided convolution needs no table of frames, and can be streamed.
Operand short_time_dft_by_convolution(const Operand& signal, const Framing& framing, std::int64_t bins) {
  Builder& builder = signal.builder();
  const int axis = signal.axis(-2);
  const std::int64_t parts = signal.extent(-1), length = framing.length;
  if (parts < 1 || parts > 2) fail(Fault::invalid_model, "{} is not the shape of a signal", to_string(signal.shape()));
  table_size(builder, {length, 4});
  const Roots roots(length, false);
  Operand weights = tabulate(builder, signal.type(), {bins * 2, parts, length}, [&](std::int64_t i) {
    const std::int64_t output = i / length / parts;
    if (parts == 1) return roots.frame_entry(i % length, output / 2, output % 2);
    return roots.entry((i % length) * (output / 2), i / length % parts, output % 2);
  });
  if (framing.window) weights = weights * framing.window->reshape({length});
  const Operand channels = signal.reshape_axes(0, axis, {signal.count(0, axis)}).move_axis(2, 1);
  const Operand spectra = signal.sibling(builder.conv(channels, weights, std::nullopt, {.strides = {framing.step}}));
  return spectra.move_axis(1, 2).reshape_axes(2, 3, {bins, 2}).reshape_axes(0, 1, signal.extents(0, axis));
}

}  // namespace

Operand dft(const Operand& signal, std::int64_t bins, bool inverse) {
  const std::int64_t n = signal.extent(-2);
  if (n < 1 || bins < 1 || bins > n || signal.extent(-1) < 1 || signal.extent(-1) > 2 || !is_float(signal.type())) {
    fail(Fault::invalid_model, "{} {} is not a signal with {} bins", name_of(signal.type()), to_string(signal.shape()),
         bins);
  }
  table_size(signal.builder(), {n, 4});
  std::int64_t factor = 1;
  for (std::int64_t candidate = 2; n > longest_direct && candidate * candidate <= n; ++candidate) {
    if (n % candidate == 0) factor = candidate;
  }
  return factor == 1 ? direct_dft(signal, bins, inverse) : factorized_dft(signal, n / factor, bins, inverse);
}

Operand short_time_dft(const Operand& signal, const Framing& framing, std::int64_t bins) {
  const Extent time = signal.extent(-2);
  if (framing.length < 1 || framing.length > time.most() || framing.step < 1) {
    fail(Fault::invalid_model, "{} samples cannot be cut into frames of {}, {} apart", time, framing.length,
         framing.step);
  }
  if (!time.is_fixed()) return short_time_dft_by_convolution(signal, framing, bins);
  const Operand frames = split_frames(signal, framing.length, framing.step);
  return dft(framing.window ? frames * framing.window->reshape({framing.length, 1}) : frames, bins);
}

}  // namespace jink::graph
