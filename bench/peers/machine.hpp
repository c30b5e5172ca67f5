// What one core of this machine can do at best, measured.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "jink/jink.hpp"

namespace jink::bench {

struct Bandwidth {
  std::size_t bytes = 0;  // Read over and over.
  double gb_per_s = 0;
};

struct Machine {
  double peak_gflops = 0;             // Of f32 fused multiply-adds.
  std::vector<Bandwidth> bandwidths;  // By ascending size. The last is main memory's.
};

Machine measure_machine();

// The sum over the model's steps of the longer of two times: its arithmetic at the peak, and one reading of its weights
// from the cache that holds all the model's, or from memory if they are `evicted`. `step_operations` are for one row.
double floor_us(const Machine& machine, const Model& model, std::span<const double> step_operations, std::size_t rows,
                bool evicted);

}  // namespace jink::bench
