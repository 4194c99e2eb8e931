#pragma once

#include <array>
#include <span>

#include "io/files.hpp"
#include "io/mrd/hdf5.hpp"

namespace mrirecon::hdf5 {

/// A variable-length array as a record stores it: its length, and its place in the file's global heap.
using ArrayPlace = std::array<std::byte, 16>;

/// A stored number of up to eight bytes, the lowest first.
inline std::uint64_t number_at(const std::byte* at, std::size_t bytes) {
  std::uint64_t value = 0;
  while (bytes-- > 0) value = value << 8 | std::to_integer<std::uint64_t>(at[bytes]);
  return value;
}

/// What it takes to read one variable-length member of a dataset without HDF5's help.
struct HeapLayout {
  /// Addresses count from the end of the user block, and the file chooses their size and that of lengths.
  hsize_t base;
  std::size_t address_bytes;
  std::size_t length_bytes;
  /// Which of the standard types its numbers have.
  int number;
};

/// `member` is that member's stored type.
HeapLayout heap_layout(hid_t dataset, hid_t member);

/// The place of a type among HDF5's standard floats and integers, or -1.
int standard_number(hid_t type);

/// Reads one variable-length member of a dataset's records straight from the file, on any number of threads. The
/// library does so on one, and copies each array four times, and can crash on a damaged heap. The layout is "Global
/// Heap" in the HDF5 File Format Specification.
class HeapReader {
 public:
  HeapReader(const std::filesystem::path& path, const HeapLayout& layout);

  /// The type that H5Dread turns a variable-length member into an ArrayPlace for.
  static Id place_type();

  static std::size_t length(const ArrayPlace& place);
  /// `to` has the array's length.
  void read(const ArrayPlace& place, std::span<float> to) const;
  [[nodiscard]] std::string read_text(const ArrayPlace& place) const;

 private:
  [[nodiscard]] std::uint64_t find(const ArrayPlace& place, std::uint64_t bytes) const;

  File file_;
  std::uint64_t file_bytes_;
  HeapLayout layout_;
};

}  // namespace mrirecon::hdf5
