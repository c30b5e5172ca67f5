// One model and its inputs, as every engine gets them.
#pragma once

#include <optional>

#include "bench/peers/case.hpp"
#include "bench/peers/peer.hpp"
#include "tools/models/model_file.hpp"

namespace jink::bench {

class Workload {
 public:
  // Fails if Jink cannot cook the model.
  Workload(const Case& source, jink_isa isa);

  // With the lengths that its inputs give: "minilm, sequence_length=8".
  [[nodiscard]] std::string name() const;

  // The arithmetic of each step for the first row, at its real lengths.
  [[nodiscard]] std::vector<double> step_operations() const;

  [[nodiscard]] Task task(unsigned threads) const;

  // So many rows from `first_row` on, as the source model takes them: frozen inputs included.
  [[nodiscard]] Arrays peer_inputs(std::size_t rows, std::size_t first_row) const;

  // Compares a peer's outputs for those inputs with Jink's, and fails with the worst difference if they disagree.
  void check_agreement(const Arrays& outputs, std::size_t rows, std::size_t first_row) const;

  const Case& about;
  const ModelFile file;
  const std::optional<AlignedBytes> bytes;
  const Model model;
  const InputRows inputs;

 private:
  [[nodiscard]] Arrays run_jink(std::size_t rows, std::size_t first_row, std::uint64_t seed) const;
};

}  // namespace jink::bench
