#pragma once

#include <cstring>

#include "io/files.hpp"
#include "io/twix/protocol.hpp"

/// The container of a Siemens .dat. VB has one measurement, and VD, VE and XA have a table of them.
namespace mrirecon::twix {

/// The value at an offset of some bytes, which need not be aligned.
template <class T>
T value_at(const char* bytes, std::size_t offset) {
  T value;
  std::memcpy(&value, bytes + offset, sizeof value);
  return value;
}

struct Measurement {
  /// Where it begins and ends in the file. The end may lie past that of a truncated file.
  std::uint64_t begin;
  std::uint64_t end;
  bool is_vb;
};

/// Whether a file begins as either kind does.
bool is_twix(const File& file);

std::vector<Measurement> list_measurements(const File& file);

Protocol read_protocol(const File& file, const Measurement& measurement);

/// The offset of the measurement's first block, which follows its header.
std::uint64_t first_block(const File& file, const Measurement& measurement);

}  // namespace mrirecon::twix
