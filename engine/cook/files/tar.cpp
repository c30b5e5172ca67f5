// An archive is a series of entries, each a header of 512 bytes and then its contents, padded to a multiple of 512.
// What does not fit a header, such as a long path, is the contents of an extra entry just before it.
#include "engine/cook/files/tar.hpp"

#include <algorithm>
#include <charconv>
#include <numeric>
#include <string_view>
#include <utility>

#include "engine/cook/files/paths.hpp"
#include "engine/cook/graph/error.hpp"

namespace jink::cook {
namespace {

constexpr std::size_t tar_block = 512;

struct TarField {
  std::size_t offset, size;

  std::string_view in(std::string_view header) const { return header.substr(offset, size); }
};

constexpr TarField name_field{0, 100}, mode_field{100, 8}, owner_field{108, 8}, group_field{116, 8};
constexpr TarField size_field{124, 12}, time_field{136, 12}, checksum_field{148, 8}, kind_field{156, 1};
constexpr TarField link_field{157, 100}, magic_field{257, 6}, version_field{263, 2}, prefix_field{345, 155};

enum class TarKind : char {
  old_file = '\0',
  file = '0',
  hard_link = '1',
  long_link = 'K',
  long_path = 'L',
  sparse_file = 'S',
  pax_records = 'x',
};

[[noreturn]] void fail_tar(const char* problem) { fail(graph::Fault::invalid_model, "the tar archive is {}", problem); }

[[noreturn]] void fail_sparse() {
  fail(graph::Fault::unsupported, "the tar archive holds a sparse file: pack it without --sparse");
}

std::string_view until_zero(std::string_view text) { return text.substr(0, text.find('\0')); }

std::size_t leading_number(std::string_view text, int base) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  std::size_t number = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), number, base).ec != std::errc{}) fail_tar("damaged");
  return number;
}

// The sum of a header's bytes, with the checksum's own field taken as spaces.
std::size_t header_checksum(std::string_view header) {
  const auto add = [](std::size_t sum, unsigned char byte) { return sum + byte; };
  const auto sum = [&](std::string_view bytes) {
    return std::accumulate(bytes.begin(), bytes.end(), std::size_t{0}, add);
  };
  return sum(header) - sum(checksum_field.in(header)) + checksum_field.size * ' ';
}

std::string path_in(std::string_view header) {
  const bool has_prefix = until_zero(magic_field.in(header)) == "ustar";  // GNU's magic ends in a space.
  return fmt::format("{}/{}", has_prefix ? until_zero(prefix_field.in(header)) : "", until_zero(name_field.in(header)));
}

// What extra entries have said about the next one. Empty where its own header holds.
struct LongNames {
  std::string_view path, link;
};

// Each record is "LENGTH KEY=VALUE\n", and LENGTH counts all of it.
void read_pax_records(std::string_view records, LongNames& names) {
  while (!records.empty()) {
    const std::size_t length = leading_number(records, 10), space = records.find(' '), equals = records.find('=');
    if (length > records.size() || equals >= length || equals + 1 == length || space >= equals) fail_tar("damaged");
    const std::string_view key = records.substr(space + 1, equals - space - 1);
    const std::string_view value = records.substr(equals + 1, length - equals - 2);
    if (key == "path") names.path = value;
    if (key == "linkpath") names.link = value;
    if (key.starts_with("GNU.sparse")) fail_sparse();
    records.remove_prefix(length);
  }
}

std::size_t whole_blocks(std::size_t size) { return (size + tar_block - 1) / tar_block * tar_block; }

void append_entry(std::vector<std::byte>& tar, TarKind kind, std::string_view path,
                  std::span<const std::byte> contents) {
  std::string header(tar_block, '\0');
  const auto set_text = [&](TarField field, std::string_view text) { text.copy(&header[field.offset], field.size); };
  const auto set_number = [&](TarField field, std::size_t number) {
    set_text(field, fmt::format("{:0{}o}", number, field.size - 1));
  };
  set_text(name_field, path);
  set_number(mode_field, 0644);
  for (const TarField field : {owner_field, group_field, time_field}) set_number(field, 0);
  set_number(size_field, contents.size());
  header[kind_field.offset] = static_cast<char>(kind);
  set_text(magic_field, "ustar ");
  set_text(version_field, " ");
  set_number(checksum_field, header_checksum(header));

  for (const std::span<const std::byte> part : {std::as_bytes(std::span(header)), contents}) {
    tar.insert(tar.end(), part.begin(), part.end());
  }
  tar.resize(whole_blocks(tar.size()));
}

std::string_view characters_of(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

}  // namespace

bool is_tar(std::span<const std::byte> bytes) {
  return bytes.size() > magic_field.offset && magic_field.in(characters_of(bytes)).starts_with("ustar");
}

TarEntries read_tar(std::span<const std::byte> tar, const graph::Limits& limits) {
  TarEntries entries;
  LongNames names;
  for (std::string_view rest = characters_of(tar); !rest.empty();) {
    const std::string_view header = rest.substr(0, tar_block);
    if (header.find_first_not_of('\0') == std::string_view::npos) break;
    if (header.size() < tar_block) fail_tar("cut short");
    if (leading_number(checksum_field.in(header), 8) != header_checksum(header)) fail_tar("damaged");
    const std::size_t size = leading_number(size_field.in(header), 8);
    const std::string_view contents = rest.substr(tar_block, size);
    if (contents.size() < size) fail_tar("cut short");
    rest.remove_prefix(std::min(tar_block + whole_blocks(size), rest.size()));

    const std::string path = normal_path(names.path.empty() ? path_in(header) : std::string(names.path));
    const std::string_view link = names.link.empty() ? until_zero(link_field.in(header)) : names.link;
    switch (static_cast<TarKind>(header[kind_field.offset])) {
      case TarKind::long_path: names.path = until_zero(contents); continue;
      case TarKind::long_link: names.link = until_zero(contents); continue;
      case TarKind::pax_records: read_pax_records(contents, names); continue;
      case TarKind::sparse_file: fail_sparse();
      case TarKind::old_file:
      case TarKind::file: entries[path] = std::as_bytes(std::span(contents)); break;
      case TarKind::hard_link:
        if (const auto target = entries.find(normal_path(link)); target != entries.end())
          entries[path] = target->second;
        break;
      default: break;
    }
    names = {};
    if (std::cmp_greater(entries.size(), limits.nodes)) {
      fail(graph::Limit::nodes, "the archive holds more files than the limit of {} nodes", limits.nodes);
    }
  }
  return entries;
}

std::vector<std::byte> write_tar(std::span<const File> files) {
  std::size_t most_bytes = 2 * tar_block;
  for (const File& file : files) most_bytes += file.path.size() + file.contents.size() + 4 * tar_block;
  std::vector<std::byte> tar;
  tar.reserve(most_bytes);
  for (const File& file : files) {
    if (file.path.size() > name_field.size) {
      append_entry(tar, TarKind::long_path, "././@LongLink",
                   std::as_bytes(std::span(file.path.c_str(), file.path.size() + 1)));
    }
    append_entry(tar, TarKind::file, file.path, file.contents);
  }
  tar.resize(tar.size() + 2 * tar_block);  // Two blocks of zeros end an archive.
  return tar;
}

}  // namespace jink::cook
