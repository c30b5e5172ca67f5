#include "engine/format/header.hpp"

#include <bit>
#include <cstring>

#include "linalg/cpu.hpp"

namespace jink::format {

static_assert(std::endian::native == std::endian::little, "cooked files are used in place");

void seal(std::span<std::byte> file, std::size_t weights_offset, std::uint32_t file_version) {
  const Header header{.magic = magic, .version = file_version, .weights_offset = weights_offset};
  std::memcpy(file.data(), &header, sizeof header);
  reseal(file);
}

void reseal(std::span<std::byte> file) {
  Header header;
  if (file.size() < sizeof header) return;
  std::memcpy(&header, file.data(), sizeof header);
  if (header.weights_offset < sizeof header || header.weights_offset > file.size()) return;

  const linalg::Isa& isa = *linalg::choose_isa().isa;
  const auto weights = file.subspan(header.weights_offset);
  header.file_bytes = file.size();
  header.weights_checksum = linalg::hash_bytes(isa, weights.data(), weights.size());
  std::memcpy(file.data(), &header, sizeof header);

  header.structure_checksum =
      linalg::hash_bytes(isa, file.data() + checksummed_from, header.weights_offset - checksummed_from);
  std::memcpy(file.data(), &header, sizeof header);
}

}  // namespace jink::format
