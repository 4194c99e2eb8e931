#include "server/raw_copy.hpp"

#include <fmt/chrono.h>

namespace mrirecon {

void RawCopy::add(std::string_view bytes) {
  if (std::exchange(is_lost_, true)) return;
  // Another server may save to the same folder in the same second.
  for (int taken = 0; !file_; ++taken) {
    create_directories(folder_);
    const std::string name = fmt::format("{:%Y%m%dT%H%M%SZ}_{}{}.mrd", fmt::gmtime(std::time(nullptr)), connection_,
                                         taken > 0 ? fmt::format("-{}", taken + 1) : "");
    if (std::optional<File> made = File::create(folder_ / name)) file_.emplace(std::move(*made));
  }
  file_->write(size_, bytes.data(), bytes.size());
  size_ += bytes.size();
  is_lost_ = false;
}

}  // namespace mrirecon
