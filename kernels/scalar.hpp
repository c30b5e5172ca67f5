// The element-wise functions one number at a time, for the types that have no vector loops.
#pragma once

#include "linalg/function.hpp"

namespace jink::kernels {

// For the four number types of a Domain. Integers wrap. A function that the type lacks gives `a`.
template <class Number>
Number compute(linalg::Function function, Number a, Number b, Number c = 0);

// The same for `count` elements, in any domain but f32. `out` may be an argument.
template <class Number>
void compute_line(linalg::Function function, Number* out, const Number* a, const Number* b, const Number* c, int count);

// Takes the values into `total` one after another, from the first.
template <class Number>
Number fold_line(linalg::Function function, Number total, const Number* values, int count);

// The function that takes one more value into a reduction.
constexpr linalg::Function combiner_of(linalg::Reduction reduction) {
  switch (reduction) {
    case linalg::Reduction::product: return linalg::Function::multiply;
    case linalg::Reduction::min: return linalg::Function::min;
    case linalg::Reduction::max: return linalg::Function::max;
    default: return linalg::Function::add;
  }
}

}  // namespace jink::kernels
