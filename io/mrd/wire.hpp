#pragma once

#include <ismrmrd/ismrmrd.h>

#include "recon/scan/series.hpp"

/// To and from ISMRMRD's packed headers, which files and streams share.
namespace mrirecon::wire {

using Readout = ISMRMRD::ISMRMRD_AcquisitionHeader;
using Image = ISMRMRD::ISMRMRD_ImageHeader;

AcquisitionHeader unpack(const Readout& from);
/// For that number of a stream. Throws if it is compressed or past a limit.
AcquisitionHeader unpack_checked(const Readout& from, Index number);
Readout pack(const AcquisitionHeader& from, std::uint32_t number);

/// For floats or complex floats, without attributes or indices.
Image pack(const ImageLabel& label, Values values);

}  // namespace mrirecon::wire
