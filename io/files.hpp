#pragma once

#include <cstdint>
#include <filesystem>
#include <mutex>
#include <optional>
#include <string_view>
#include <utility>

namespace mrirecon {

/// Throws, with the system's reason, unless the path is a regular file that can be read.
void check_readable(const std::filesystem::path& path);

void write_file(const std::filesystem::path& path, std::string_view bytes);

/// The extension, with ".nii.gz" as one.
std::string ending_of(const std::filesystem::path& path);

/// The path with its ending replaced by `suffix`, as in scan.h5 to scan_truth.nii.gz.
std::filesystem::path sibling(const std::filesystem::path& path, std::string_view suffix);

/// The folder that a file lies in, which is never empty.
std::filesystem::path folder_of(const std::filesystem::path& path);

/// What errno stands for.
std::string system_reason();

/// Held while a temporary file or folder gets or loses its name. A process that is interrupted takes it for
/// good before it cleans up, so that no name appears afterwards.
std::mutex& temporary_names();

/// A file that is read or written at any offset. Every failure throws.
class File {
 public:
  static File open(const std::filesystem::path& path);
  /// A new file that only its owner can read, or nothing if the name is taken.
  static std::optional<File> create(const std::filesystem::path& path);
  /// A file without a name, on the disk of that folder. It takes no room once it is closed, however that happens.
  static File scratch(const std::filesystem::path& folder);

  File(File&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)), name_(std::move(other.name_)) {}
  File& operator=(File&&) = delete;
  ~File();

  [[nodiscard]] std::uint64_t size() const;
  void resize(std::uint64_t bytes);
  void read(std::uint64_t offset, void* to, std::size_t bytes) const;
  /// Reads rows that lie `gap_bytes` apart in the file, at most 256, into one run of memory.
  void read_rows(std::uint64_t offset, void* to, std::size_t rows, std::size_t row_bytes, std::size_t gap_bytes) const;
  void write(std::uint64_t offset, const void* from, std::size_t bytes);
  /// Gives a scratch file a name on its disk, which must be free. Returns false where the system cannot.
  [[nodiscard]] bool link(const std::filesystem::path& path) const;

 private:
  File(int descriptor, std::string name) : descriptor_(descriptor), name_(std::move(name)) {}

  int descriptor_;
  std::string name_;
};

template <class Range>
std::string_view bytes_of(const Range& values) {
  return {reinterpret_cast<const char*>(std::data(values)), std::size(values) * sizeof *std::data(values)};
}

}  // namespace mrirecon
