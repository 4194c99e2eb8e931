#pragma once

#include <filesystem>
#include <memory>
#include <string_view>

struct gzFile_s;

namespace mrirecon {

/// A new file that is written from start to end, and compressed if its name ends in .gz.
class OutputFile {
 public:
  explicit OutputFile(const std::filesystem::path& path);

  void write(std::string_view bytes);
  /// Until this returns, the file may not be whole.
  void close();

 private:
  [[noreturn]] void fail() const;

  std::string name_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
};

}  // namespace mrirecon
