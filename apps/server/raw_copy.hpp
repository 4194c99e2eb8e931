#pragma once

#include "io/files.hpp"
#include "primitives/core/shape.hpp"

namespace mrirecon {

/// Keeps every byte that a client sends, in a new file that is made when the first arrives.
class RawCopy {
 public:
  RawCopy(std::filesystem::path folder, Index connection) : folder_(std::move(folder)), connection_(connection) {}

  /// Throws once, when the copy is lost, and does nothing from then on.
  void add(std::string_view bytes);
  [[nodiscard]] bool is_kept() const { return file_ && !is_lost_; }

 private:
  std::filesystem::path folder_;
  Index connection_;
  std::optional<File> file_;
  std::uint64_t size_ = 0;
  bool is_lost_ = false;
};

}  // namespace mrirecon
