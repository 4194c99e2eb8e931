#pragma once

#include <optional>
#include <span>
#include <vector>

#include "io/mrd/hdf5_heap.hpp"

/// libismrmrd gives each record a chunk of its own, and HDF5 takes several times longer to select, cache and convert
/// such a chunk than the system takes to read it. So these records are read straight from the file, on all threads. The
/// layouts are "Version 1 Object Header" and "Version 1 B-trees" in the HDF5 File Format Specification.
namespace mrirecon::hdf5 {

/// Bytes that a record in memory takes from a stored one as they are.
struct ByteRun {
  std::uint32_t from;
  std::uint32_t to;
  std::uint32_t bytes;
};

/// What turns the stored type into the wanted one, or nothing if a member needs converting. Members are matched by
/// name, and variable-length ones become ArrayPlaces.
std::optional<std::vector<ByteRun>> byte_runs(hid_t stored, hid_t wanted);

/// Where each of a dataset's records lies in its file. It is nothing unless every record is an unfiltered chunk of
/// `record_bytes`, and the chunks are indexed soundly in the format that HDF5 writes by default.
std::optional<std::vector<std::uint64_t>> record_offsets(hid_t dataset, const HeapLayout& layout,
                                                         std::size_t record_bytes);

/// Fills the records of `wanted_bytes` each at `to` from those of `stored_bytes` at the offsets.
void read_records(const File& file, std::span<const std::uint64_t> offsets, std::size_t stored_bytes,
                  std::span<const ByteRun> runs, void* to, std::size_t wanted_bytes);

}  // namespace mrirecon::hdf5
