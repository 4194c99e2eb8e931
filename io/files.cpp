#include "io/files.hpp"

#include <fcntl.h>
#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <fstream>
#include <vector>

#include "primitives/core/error.hpp"

namespace mrirecon {

namespace fs = std::filesystem;

std::string system_reason() { return std::generic_category().message(errno); }

fs::path folder_of(const fs::path& path) { return path.has_parent_path() ? path.parent_path() : "."; }

void check_readable(const fs::path& path) {
  if (access(path.c_str(), R_OK) != 0) throw Error("cannot read {}: {}", path.string(), system_reason());
  if (!is_regular_file(path)) throw Error("cannot read {}: it is not a regular file", path.string());
}

void write_file(const fs::path& path, std::string_view bytes) {
  std::ofstream file(path, std::ios::binary);
  file.write(bytes.data(), std::ssize(bytes));
  file.close();
  if (!file) throw Error("cannot write {}: {}", path.filename().string(), system_reason());
}

std::string ending_of(const fs::path& path) {
  return path.filename().string().ends_with(".nii.gz") ? ".nii.gz" : path.extension().string();
}

fs::path sibling(const fs::path& path, std::string_view suffix) {
  const std::string& text = path.native();
  return text.substr(0, text.size() - ending_of(path).size()).append(suffix);
}

std::mutex& temporary_names() {
  // Never destroyed, since a signal can come while the process exits.
  static std::mutex& mutex = *new std::mutex;
  return mutex;
}

File File::open(const fs::path& path) {
  File file(::open(path.c_str(), O_RDONLY | O_CLOEXEC), path.string());
  if (file.descriptor_ < 0) throw Error("cannot read {}: {}", path.string(), system_reason());
  return file;
}

std::optional<File> File::create(const fs::path& path) {
  File file(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600), path.string());
  if (file.descriptor_ >= 0) return file;
  if (errno == EEXIST) return std::nullopt;
  throw Error("cannot write {}: {}", path.string(), system_reason());
}

File File::scratch(const fs::path& folder) {
  std::string name = folder / ".mrirecon-XXXXXX";
  const std::lock_guard lock(temporary_names());
  File file(::open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0666), "a scratch file in " + folder.string());
  if (file.descriptor_ >= 0) return file;
  // Some file systems have no files without names.
  file.descriptor_ = mkostemp(name.data(), O_CLOEXEC);
  if (file.descriptor_ < 0) throw Error("cannot make {}: {}", file.name_, system_reason());
  unlink(name.c_str());
  return file;
}

File::~File() {
  if (descriptor_ >= 0) close(descriptor_);
}

std::uint64_t File::size() const { return lseek(descriptor_, 0, SEEK_END); }

void File::resize(std::uint64_t bytes) {
  if (ftruncate(descriptor_, static_cast<off_t>(bytes)) != 0)
    throw Error("cannot write {}: {}", name_, system_reason());
}

void File::read(std::uint64_t offset, void* to, std::size_t bytes) const {
  for (std::size_t done = 0; done < bytes;) {
    const ssize_t count =
        pread(descriptor_, static_cast<char*>(to) + done, bytes - done, static_cast<off_t>(offset + done));
    if (count <= 0) throw Error("cannot read {}: {}", name_, count == 0 ? "it is truncated" : system_reason());
    done += count;
  }
}

void File::read_rows(std::uint64_t offset, void* to, std::size_t rows, std::size_t row_bytes,
                     std::size_t gap_bytes) const {
  std::array<char, 256> gap;
  std::vector<iovec> parts;
  parts.reserve(2 * rows);
  for (std::size_t row = 0; row < rows; ++row) {
    if (row > 0) parts.push_back({gap.data(), gap_bytes});
    parts.push_back({static_cast<char*>(to) + row * row_bytes, row_bytes});
  }
  const ssize_t count = preadv(descriptor_, parts.data(), static_cast<int>(parts.size()), static_cast<off_t>(offset));
  // A short read goes on row by row, which also reports any failure.
  for (std::size_t row = (std::max<ssize_t>(count, 0) + gap_bytes) / (row_bytes + gap_bytes); row < rows; ++row)
    read(offset + row * (row_bytes + gap_bytes), static_cast<char*>(to) + row * row_bytes, row_bytes);
}

bool File::link(const fs::path& path) const {
  const std::string own = fmt::format("/proc/self/fd/{}", descriptor_);
  return linkat(AT_FDCWD, own.c_str(), AT_FDCWD, path.c_str(), AT_SYMLINK_FOLLOW) == 0;
}

void File::write(std::uint64_t offset, const void* from, std::size_t bytes) {
  for (std::size_t done = 0; done < bytes;) {
    const ssize_t count =
        pwrite(descriptor_, static_cast<const char*>(from) + done, bytes - done, static_cast<off_t>(offset + done));
    if (count <= 0) throw Error("cannot write {}: {}", name_, system_reason());
    done += count;
  }
}

}  // namespace mrirecon
