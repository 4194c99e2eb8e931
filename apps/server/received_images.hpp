#pragma once

#include "io/files.hpp"
#include "io/mrd/message_writer.hpp"
#include "io/outputs.hpp"
#include "recon/base/journal.hpp"

namespace mrirecon {

/// The images that a server sends back, kept in a scratch file until it is known what series they make.
class ReceivedImages {
 public:
  explicit ReceivedImages(File scratch) : scratch_(std::move(scratch)) {}

  void add(const Message& message, std::string_view pixels);
  [[nodiscard]] bool empty() const { return images_.empty(); }

  /// A .mrd gets the messages as they came. For any other format they must be of the scan's slices and matrix, and of
  /// two with the same counters the later one stands.
  void write(Outputs& outputs, const std::filesystem::path& path, ScanSource& scan, const ReadingOptions& reading,
             Journal& journal) const;

 private:
  struct Image {
    Message message;
    std::uint64_t offset;
  };

  [[nodiscard]] std::string pixels_of(const Image& image) const;
  [[nodiscard]] std::vector<Complex> values_of(const Image& image) const;

  File scratch_;
  std::uint64_t size_ = 0;
  std::vector<Image> images_;
};

}  // namespace mrirecon
