#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <string_view>

namespace mrirecon {

/// A new file that is written from start to end, and compressed if its name ends in .gz. All threads compress, and the
/// file does not depend on their number.
class OutputFile {
 public:
  explicit OutputFile(const std::filesystem::path& path);

  void write(std::string_view bytes);
  /// Until this returns, the file may not be whole.
  void close();

 private:
  void put(std::string_view bytes);
  void compress_pending();
  [[noreturn]] void fail() const;

  std::string name_;
  bool compresses_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  std::string pending_;
  /// The checksum and the length of what has been compressed, as gzip's trailer has them.
  std::uint32_t checksum_ = 0;
  std::uint32_t length_ = 0;
};

}  // namespace mrirecon
