#include "engine/format/file.hpp"

#include <algorithm>
#include <cstring>
#include <string_view>

#include "engine/platform/status.hpp"
#include "linalg/cpu.hpp"

namespace jink::format {
namespace {

// Keeps every sum and product of sizes far from overflow, whatever the host allows.
constexpr std::uint64_t most_bytes = std::uint64_t{1} << 40;

Header read_header(std::span<const std::byte> bytes) {
  Header header;
  std::memcpy(&header, bytes.data(), sizeof header);
  return header;
}

jink_status fail_foreign(std::span<const std::byte> bytes, jink_error* error) {
  const std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  const char* hint = "; a source model goes through `cook` first";
  if (text.starts_with("version https://git-lfs")) hint = ", but a Git LFS pointer: run `git lfs pull`";
  if (text.substr(0, 8).find("JINK") != std::string_view::npos) hint = ", or one that was copied as text";
  return fail(error, JINK_ERROR_FORMAT, {"this is not a cooked Jink file", hint});
}

bool is_sound(std::span<const std::byte> structure) {
  if (structure.size() >= FLATBUFFERS_MAX_BUFFER_SIZE) return false;
  // A table may be referred to many times. Bounding the visits by the size keeps a load's time and memory linear.
  constexpr flatbuffers::uoffset_t depth = 8;
  const auto visits = static_cast<flatbuffers::uoffset_t>(structure.size() / sizeof(flatbuffers::uoffset_t));
  flatbuffers::Verifier verifier(reinterpret_cast<const std::uint8_t*>(structure.data()), structure.size(), depth,
                                 visits);
  return schema::VerifyModelBuffer(verifier);
}

jink_status check_blobs(const File& file, jink_error* error) {
  for (const schema::Blob* blob : *file.model->blobs()) {
    const std::uint64_t size = file.weights.size();
    if (blob->offset() % alignment != 0 || blob->offset() > size || blob->bytes() > size - blob->offset()) {
      return fail_damaged(error, "a blob is misaligned, or lies outside the weights");
    }
    if (blob->type() >= kernels::type_count || blob->layout() > schema::BlobLayout::MAX) {
      return fail_damaged(error, "a blob has an unknown type or layout");
    }
  }
  return JINK_OK;
}

}  // namespace

jink_status fail_damaged(jink_error* error, const char* what) {
  return fail(error, JINK_ERROR_FORMAT, {"the cooked file is damaged: ", what});
}

jink_status fail_limit(jink_error* error, const char* what, std::uint64_t value, const char* field,
                       std::uint64_t limit) {
  return fail(error, JINK_ERROR_LIMIT,
              {what, " reaches ", value, ", over the limit of ", limit, " (jink_load_limits.", field, ")"});
}

jink_load_limits resolve(const jink_load_limits& limits) {
  const auto choose = [](std::uint64_t given, std::uint64_t usual, std::uint64_t most) {
    return std::min(given ? given : usual, most);
  };
  constexpr auto addressable = std::min<std::uint64_t>(most_bytes, PTRDIFF_MAX / 2);  // 1 GiB in WebAssembly.
  return {
      .file_bytes = choose(limits.file_bytes, std::uint64_t{4} << 30, addressable),
      .arena_bytes = choose(limits.arena_bytes, std::uint64_t{4} << 30, addressable),
      .steps = choose(limits.steps, 1'000'000, INT32_MAX),
      .repeat_count = choose(limits.repeat_count, 1 << 20, INT32_MAX),
      .work = choose(limits.work, std::uint64_t{1} << 44, std::uint64_t{1} << 52),
  };
}

jink_status check_header(std::span<const std::byte> front, std::uint64_t file_bytes, const jink_load_limits& limits,
                         jink_error* error) {
  if (front.empty()) return fail(error, JINK_ERROR_FORMAT, {"the file is empty"});
  if (std::memcmp(front.data(), magic.data(), std::min(front.size(), magic.size())) != 0) {
    return fail_foreign(front, error);
  }
  if (front.size() < sizeof(Header)) {
    return fail(error, JINK_ERROR_FORMAT, {"the cooked file is cut short: it has only ", file_bytes, " bytes"});
  }

  const Header header = read_header(front);
  if (header.version > version) {
    return fail(error, JINK_ERROR_VERSION,
                {"the file is in format ", header.version, ", newer than the ", version,
                 " that this Jink reads: update Jink, or cook the model again"});
  }
  if (file_bytes != header.file_bytes) {
    return fail(error, JINK_ERROR_FORMAT,
                {"the cooked file is ", file_bytes < header.file_bytes ? "cut short" : "too long", ": it has ",
                 file_bytes, " bytes, and its header says ", header.file_bytes});
  }
  if (file_bytes > limits.file_bytes) {
    return fail_limit(error, "the file's size", file_bytes, "file_bytes", limits.file_bytes);
  }
  if (header.version == 0 || header.weights_offset <= sizeof(Header) || header.weights_offset > file_bytes ||
      header.weights_offset % alignment != 0) {
    return fail_damaged(error, "its header is invalid");
  }
  return JINK_OK;
}

jink_status check_contents(std::span<const std::byte> bytes, const linalg::Isa& isa, const jink_load_limits& limits,
                           bool check_weights, File& file, jink_error* error) {
  const auto checksum = [&isa](std::span<const std::byte> part) {
    return linalg::hash_bytes(isa, part.data(), part.size());
  };
  file.header = read_header(bytes);
  const auto front = bytes.first(static_cast<std::size_t>(file.header.weights_offset));
  const auto structure = front.subspan(sizeof(Header));
  file.weights = bytes.subspan(front.size());

  if (checksum(front.subspan(checksummed_from)) != file.header.structure_checksum) {
    return fail_damaged(error, "its structure does not match its checksum");
  }
  if (!is_sound(structure)) return fail_damaged(error, "its structure is invalid");
  file.model = schema::GetModel(structure.data());

  if (const jink_status status = check_blobs(file, error)) return status;
  if (const jink_status status = check_formulas(*file.model, error)) return status;
  if (const jink_status status = check_signature(*file.model, limits, error)) return status;
  if (const jink_status status = check_steps(file, limits, error)) return status;
  if (check_weights && checksum(file.weights) != file.header.weights_checksum) {
    return fail_damaged(error, "its weights do not match their checksum");
  }
  return JINK_OK;
}

}  // namespace jink::format
