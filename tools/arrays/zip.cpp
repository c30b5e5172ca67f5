#include "tools/arrays/zip.hpp"

#include <minizip/unzip.h>
#include <minizip/zip.h>

#include <algorithm>
#include <array>
#include <memory>
#include <sstream>

#include "tools/text/escape.hpp"
#include "tools/text/failure.hpp"
#include "tools/text/units.hpp"

namespace jink::tools {
namespace {

constexpr uLong encrypted_flag = 1, utf8_name_flag = 1 << 11;
constexpr std::size_t longest_name = 0xFFFF;

std::stringbuf& buffer_of(voidpf stream) { return *static_cast<std::stringbuf*>(stream); }

// Lets minizip use a buffer as its file. The buffer is passed to it in place of a path.
template <std::ios::openmode direction>
zlib_filefunc64_def buffer_functions() {
  zlib_filefunc64_def functions{};
  functions.zopen64_file = [](voidpf, const void* buffer, int) { return const_cast<void*>(buffer); };
  functions.zread_file = [](voidpf, voidpf stream, void* to, uLong size) {
    return static_cast<uLong>(buffer_of(stream).sgetn(static_cast<char*>(to), static_cast<std::streamsize>(size)));
  };
  functions.zwrite_file = [](voidpf, voidpf stream, const void* from, uLong size) {
    return static_cast<uLong>(
        buffer_of(stream).sputn(static_cast<const char*>(from), static_cast<std::streamsize>(size)));
  };
  functions.zclose_file = functions.zerror_file = [](voidpf, voidpf) { return 0; };
  functions.ztell64_file = [](voidpf, voidpf stream) {
    return static_cast<ZPOS64_T>(buffer_of(stream).pubseekoff(0, std::ios::cur, direction));
  };
  functions.zseek64_file = [](voidpf, voidpf stream, ZPOS64_T offset, int origin) {
    const auto from = origin == ZLIB_FILEFUNC_SEEK_SET   ? std::ios::beg
                      : origin == ZLIB_FILEFUNC_SEEK_CUR ? std::ios::cur
                                                         : std::ios::end;
    return buffer_of(stream).pubseekoff(static_cast<std::streamoff>(offset), from, direction) == -1 ? -1L : 0L;
  };
  return functions;
}

// Grows with what really comes out, so that a false size costs no memory.
std::string extract(unzFile zip, const unz_file_info64& info, const std::string& name) {
  if ((info.flag & encrypted_flag) != 0) fail("{} is encrypted", quote(name));
  if (info.compression_method != 0 && info.compression_method != Z_DEFLATED) {
    fail("{} uses zip method {}; save it with numpy.savez or savez_compressed", quote(name), info.compression_method);
  }
  if (unzOpenCurrentFile(zip) != UNZ_OK) fail("{} is damaged", quote(name));
  std::string contents;
  std::array<char, 1 << 15> block{};
  for (int count = 0; (count = unzReadCurrentFile(zip, block.data(), block.size())) > 0;) {
    contents.append(block.data(), static_cast<std::size_t>(count));
  }
  if (unzCloseCurrentFile(zip) != UNZ_OK || contents.size() != info.uncompressed_size) {
    fail("{} is damaged: its checksum is wrong", quote(name));
  }
  return contents;
}

bool add_entry(zipFile zip, const ZipEntry& entry) {
  zip_fileinfo info{};
  info.dosDate = 0x21 << 16;  // 1 January 1980.
  return zipOpenNewFileInZip4(zip, entry.name.c_str(), &info, nullptr, 0, nullptr, 0, nullptr, /*method=*/0,
                              /*level=*/0, /*raw=*/0, 0, 0, 0, nullptr, 0, /*versionMadeBy=*/20,
                              utf8_name_flag) == ZIP_OK &&
         zipWriteInFileInZip(zip, entry.contents.data(), static_cast<unsigned>(entry.contents.size())) == ZIP_OK &&
         zipCloseFileInZip(zip) == ZIP_OK;
}

}  // namespace

std::vector<ZipEntry> read_zip(std::string_view archive, std::uint64_t limit_bytes) {
  // An archive ends with this record. minizip accepts one that is cut short, and refuses one with nothing before it.
  constexpr std::size_t end_record_bytes = 22;
  const std::size_t end = archive.rfind("PK\5\6", archive.size() - end_record_bytes);
  if (archive.size() < end_record_bytes || end == std::string_view::npos) fail("the file is truncated");
  if (end == 0) return {};

  std::stringbuf buffer(std::string(archive), std::ios::in);
  zlib_filefunc64_def functions = buffer_functions<std::ios::in>();
  const std::unique_ptr<void, decltype(&unzClose)> zip(unzOpen2_64(&buffer, &functions), unzClose);
  unz_global_info64 directory{};
  if (!zip || unzGetGlobalInfo64(zip.get(), &directory) != UNZ_OK) fail("the zip directory is damaged");

  std::vector<ZipEntry> entries;
  std::string name(longest_name, '\0');
  std::uint64_t bytes_left = limit_bytes, packed_left = archive.size();
  for (std::uint64_t i = 0; i < directory.number_entry; ++i) {
    unz_file_info64 info{};
    if ((i > 0 && unzGoToNextFile(zip.get()) != UNZ_OK) ||
        unzGetCurrentFileInfo64(zip.get(), &info, name.data(), longest_name, nullptr, 0, nullptr, 0) != UNZ_OK) {
      fail("the zip directory is damaged");
    }
    if (info.uncompressed_size > bytes_left)
      fail("the arrays take more than the limit of {}", format_bytes(limit_bytes));
    if (info.compressed_size > packed_left) fail("the zip directory is damaged: its entries overlap");
    bytes_left -= info.uncompressed_size;
    packed_left -= info.compressed_size;
    ZipEntry& entry = entries.emplace_back(ZipEntry{.name = name.substr(0, info.size_filename)});
    entry.contents = extract(zip.get(), info, entry.name);
  }
  return entries;
}

std::string write_zip(std::span<const ZipEntry> entries) {
  for (const ZipEntry& entry : entries) {
    if (entry.name.size() > longest_name) fail("a name of {} bytes is too long for an .npz file", entry.name.size());
    if (entry.contents.size() >= 0xFFFFFFFF) fail("cannot save {}, which takes 4 GiB or more", quote(entry.name));
  }
  std::stringbuf buffer(std::ios::out);
  zlib_filefunc64_def functions = buffer_functions<std::ios::out>();
  zipFile zip = zipOpen2_64(&buffer, APPEND_STATUS_CREATE, nullptr, &functions);
  const bool added = zip && std::ranges::all_of(entries, [&](const ZipEntry& entry) { return add_entry(zip, entry); });
  if (zipClose(zip, nullptr) != ZIP_OK || !added) fail("cannot make the .npz file");
  return buffer.str();
}

}  // namespace jink::tools
