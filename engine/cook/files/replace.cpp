#include "engine/cook/files/replace.hpp"

#include <cerrno>
#include <cstdio>
#include <random>

#ifdef _WIN32
#include <io.h>
#else
#include <unistd.h>
#endif

#include "engine/cook/graph/error.hpp"
#include "engine/text/path.hpp"

namespace jink::cook {
namespace {

#ifdef _WIN32
std::FILE* open_to_write(const fs::path& path) { return _wfopen(path.c_str(), L"wb"); }
bool flush_to_disk(std::FILE* file) { return _commit(_fileno(file)) == 0; }
#else
std::FILE* open_to_write(const fs::path& path) { return std::fopen(path.c_str(), "wb"); }
bool flush_to_disk(std::FILE* file) { return fsync(fileno(file)) == 0; }
#endif

void write_contents(const fs::path& path, std::span<const std::byte> contents, bool durable = true) {
  std::FILE* const file = open_to_write(path);
  if (!file) throw std::system_error(errno, std::generic_category());
  const bool written = (contents.empty() || std::fwrite(contents.data(), contents.size(), 1, file) == 1) &&
                       std::fflush(file) == 0 && (!durable || flush_to_disk(file));
  const int cause = errno;
  if (std::fclose(file) != 0 || !written) throw std::system_error(written ? errno : cause, std::generic_category());
}

// An unguessable name beside the target, and so on its file system. Removes whatever has that name in the end.
class Temporary {
 public:
  explicit Temporary(const fs::path& target) {
    std::random_device entropy;
    path_ = target.parent_path() / fmt::format(".jink-{:08x}{:08x}.tmp", entropy(), entropy());
  }
  ~Temporary() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }
  Temporary(const Temporary&) = delete;
  Temporary& operator=(const Temporary&) = delete;

  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

// Calls `action` with the path's real place, and names the path in whatever the system refuses.
template <class Action>
void writing(const std::string& path, Action action) {
  try {
    const fs::path named = to_path(path);
    const bool resolvable = fs::is_regular_file(named) || fs::is_directory(named);
    // Caches and package stores share their files through links, and protect them this way.
    if (resolvable && fs::is_symlink(named) &&
        (fs::status(named).permissions() & fs::perms::owner_write) == fs::perms::none) {
      fail(graph::Fault::io, "cannot write '{}': it is a link to '{}', which is read-only; remove the link first", path,
           to_utf8(fs::canonical(named)));
    }
    action(resolvable ? fs::canonical(named) : named);
  } catch (const std::system_error& error) {
    fail(graph::Fault::io, "cannot write '{}': {}", path, error.code().message());
  }
}

}  // namespace

void replace_file(const std::string& path, std::span<const std::byte> contents) {
  writing(path, [&](const fs::path& target) {
    const fs::file_status old = fs::status(target);
    if (fs::exists(old) && !fs::is_regular_file(old)) return write_contents(target, contents, false);
    const Temporary next(target);
    write_contents(next.path(), contents);
    std::error_code ignored;  // Not every file system has permissions.
    if (fs::exists(old)) fs::permissions(next.path(), old.permissions(), ignored);
    fs::rename(next.path(), target);
  });
}

void replace_folder(const std::string& path, std::span<const File> files, const char* marker,
                    bool (*expendable)(std::string_view name)) {
  writing(path, [&](fs::path target) {
    if (!target.has_filename()) target = target.parent_path();
    const bool exists = fs::exists(target);
    for (const fs::directory_entry& entry : exists ? fs::directory_iterator(target) : fs::directory_iterator()) {
      const std::string name = to_utf8(entry.path().filename());
      if (entry.is_regular_file() && (name == marker || (expendable(name) && fs::exists(target / marker)))) continue;
      fail(graph::Fault::io, "cannot replace the folder '{}', which also holds '{}'", path, name);
    }
    const Temporary next(target), old(target);
    fs::create_directory(next.path());
    for (const File& file : files) write_contents(next.path() / to_path(file.path), file.contents);

    if (exists) fs::rename(target, old.path());
    std::error_code problem;
    fs::rename(next.path(), target, problem);
    if (problem && exists) fs::rename(old.path(), target);
    if (problem) throw std::system_error(problem);
  });
}

}  // namespace jink::cook
