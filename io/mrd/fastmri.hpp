#pragma once

#include <memory>

#include "io/mrd/hdf5.hpp"
#include "recon/scan/source.hpp"

namespace mrirecon {

/// A file in fastMRI's layout: `ismrmrd_header`, and `kspace` as [slice][coil][kx][ky] or [slice][kx][ky], centred,
/// with zeros for the lines that were not acquired.
std::unique_ptr<ScanSource> open_fastmri(hdf5::Id file);

}  // namespace mrirecon
