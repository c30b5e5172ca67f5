#include "loaders/nnef/files/archive.hpp"

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>
#include <cstring>
#include <map>

#include "loaders/nnef/files/gzip.hpp"
#include "loaders/nnef/files/path.hpp"
#include "loaders/nnef/nnef.hpp"

namespace jink::nnef {
namespace {

using graph::fail;
using graph::Fault;
using Entries = std::map<std::string, std::span<const std::byte>>;

[[noreturn]] void fail_reading(archive* reader) {
  const char* reason = archive_error_string(reader);
  fail(Fault::invalid_model, "the tar archive is damaged or cut short: {}", reason ? reason : "unexpected end");
}

std::string path_of(archive_entry* entry) {
  const char* path = archive_entry_pathname(entry);
  if (!path) path = archive_entry_pathname_utf8(entry);
  return path ? normalize_path(path) : "";
}

// libarchive hands out an ordinary entry as one block of the memory that it reads from.
std::span<const std::byte> contents_of(archive* reader, archive_entry* entry, std::span<const std::byte> tar) {
  if (archive_entry_size(entry) == 0) return {};
  if (archive_entry_sparse_count(entry) > 0) {
    fail(Fault::unsupported, "'{}' is a sparse file: pack the archive without --sparse", path_of(entry));
  }
  const void* block = nullptr;
  std::size_t size = 0;
  la_int64_t offset = 0;
  if (archive_read_data_block(reader, &block, &size, &offset) != ARCHIVE_OK) fail_reading(reader);
  const auto* first = static_cast<const std::byte*>(block);
  const bool in_place = !std::less()(first, tar.data()) && !std::less()(tar.data() + tar.size(), first + size);
  if (!in_place || std::cmp_not_equal(size, archive_entry_size(entry))) {
    fail(Fault::invalid_model, "the tar archive is cut short in '{}'", path_of(entry));
  }
  return {first, size};
}

Entries list_entries(std::span<const std::byte> tar, const graph::Limits& limits) {
  const std::unique_ptr<archive, decltype(&archive_read_free)> reader(archive_read_new(), archive_read_free);
  if (!reader) throw std::bad_alloc();
  archive_read_support_format_tar(reader.get());
  if (archive_read_open_memory(reader.get(), tar.data(), tar.size()) != ARCHIVE_OK) fail_reading(reader.get());

  Entries entries;
  archive_entry* entry = nullptr;
  for (int status = 0; (status = archive_read_next_header(reader.get(), &entry)) != ARCHIVE_EOF;) {
    if (status != ARCHIVE_OK && status != ARCHIVE_WARN) fail_reading(reader.get());
    if (std::cmp_greater(entries.size(), limits.nodes)) {
      fail(graph::Limit::nodes, "the archive holds more files than the limit of {} nodes", limits.nodes);
    }
    if (const char* link = archive_entry_hardlink(entry)) {
      const auto target = entries.find(normalize_path(link));
      if (target != entries.end()) entries[path_of(entry)] = target->second;
    } else if (archive_entry_filetype(entry) == AE_IFREG) {
      entries[path_of(entry)] = contents_of(reader.get(), entry, tar);
    }
  }
  return entries;
}

// Empty, or ending in a slash.
std::string find_model_folder(const Entries& entries) {
  std::multimap<std::ptrdiff_t, std::string> by_depth;
  for (const auto& [path, contents] : entries) {
    const std::size_t name = path.rfind('/') + 1;
    if (path.substr(name) == graph_file) by_depth.emplace(std::ranges::count(path, '/'), path.substr(0, name));
  }
  if (by_depth.empty()) fail(Fault::invalid_model, "the archive holds no {}", graph_file);
  const auto outermost = by_depth.begin();
  if (by_depth.count(outermost->first) > 1) {
    fail(Fault::invalid_model, "the archive holds several models, such as '{}' and '{}': pack one at a time",
         outermost->second, std::next(outermost)->second);
  }
  return outermost->second;
}

la_ssize_t append_block(archive*, void* context, const void* block, std::size_t size) {
  auto& tar = *static_cast<std::vector<std::byte>*>(context);
  const auto* first = static_cast<const std::byte*>(block);
  tar.insert(tar.end(), first, first + size);
  return static_cast<la_ssize_t>(size);
}

bool write_entry(archive* writer, const File& file) {
  const std::unique_ptr<archive_entry, decltype(&archive_entry_free)> entry(archive_entry_new(), archive_entry_free);
  if (!entry) return false;
  archive_entry_set_pathname(entry.get(), file.path.c_str());
  archive_entry_set_filetype(entry.get(), AE_IFREG);
  archive_entry_set_perm(entry.get(), 0644);
  archive_entry_set_size(entry.get(), static_cast<la_int64_t>(file.contents.size()));
  return archive_write_header(writer, entry.get()) == ARCHIVE_OK &&
         std::cmp_equal(archive_write_data(writer, file.contents.data(), file.contents.size()), file.contents.size());
}

}  // namespace

bool is_tar(std::span<const std::byte> bytes) {
  constexpr std::size_t magic_offset = 257;
  return bytes.size() >= magic_offset + 5 && std::memcmp(&bytes[magic_offset], "ustar", 5) == 0;
}

cook::Resolver open_tar(const cook::Bytes& tar, const graph::Limits& limits) {
  const auto entries = std::make_shared<const Entries>(list_entries(tar.data, limits));
  return [entries, folder = find_model_folder(*entries),
          owner = tar.owner](const std::string& path) -> std::optional<cook::Bytes> {
    const auto entry = entries->find(folder + path);
    if (entry == entries->end()) return std::nullopt;
    return cook::Bytes{owner, entry->second};
  };
}

std::vector<std::byte> to_tar(std::span<const File> files, Compression compression) {
  constexpr std::size_t most_overhead = 4096;  // Of an entry's headers and padding, and of the archive's end.
  std::size_t size = most_overhead;
  for (const File& file : files) size += file.contents.size() + file.path.size() + most_overhead;
  std::vector<std::byte> tar;
  tar.reserve(size);  // So that the callback cannot throw through libarchive.

  const std::unique_ptr<archive, decltype(&archive_write_free)> writer(archive_write_new(), archive_write_free);
  if (!writer) throw std::bad_alloc();
  archive_write_set_format_gnutar(writer.get());
  archive_write_set_bytes_per_block(writer.get(), 0);
  const bool written = archive_write_open(writer.get(), &tar, nullptr, append_block, nullptr) == ARCHIVE_OK &&
                       std::ranges::all_of(files, [&](const File& file) { return write_entry(writer.get(), file); }) &&
                       archive_write_close(writer.get()) == ARCHIVE_OK;
  if (!written) fail(Fault::io, "cannot make the tar archive");
  if (compression == Compression::gzip) return gzip(tar);
  return tar;
}

}  // namespace jink::nnef
