#pragma once

#include "io/mrd/hdf5.hpp"

/// In-memory HDF5 types that pick members of an acquisition record by name, whatever the file's own layout.
namespace mrirecon::hdf5 {

/// Reads `head` into an AcquisitionHeader.
Id header_type(hid_t stored);

struct Payload {
  hvl_t trajectory;
  hvl_t samples;
};

/// Reads `traj` and `data` into a Payload, as floats.
Id payload_type();

/// Throws unless a dataset's type has the members that make it a list of acquisitions.
void check_record_type(hid_t stored);

}  // namespace mrirecon::hdf5
