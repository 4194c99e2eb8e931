#pragma once

#include <optional>

#include "io/mrd/hdf5_heap.hpp"
#include "recon/scan/acquisition.hpp"

/// HDF5 types that pick members of an acquisition record by name, whatever the file's own layout.
namespace mrirecon::hdf5 {

struct Payload {
  ArrayPlace trajectory;
  ArrayPlace samples;
};

struct Record {
  AcquisitionHeader header;
  Payload payload;
};

/// Reads a dataset of the stored type into Records. Throws unless that is a list of acquisitions.
Id record_type(hid_t stored);

/// The stored type of `data` or `traj`, if the records have it.
std::optional<Id> array_type(hid_t stored, const char* name);

}  // namespace mrirecon::hdf5
