#pragma once

#include <ismrmrd/ismrmrd.h>

#include "recon/series.hpp"

/// To and from ISMRMRD's packed headers, which files and streams share.
namespace mrirecon::wire {

using Readout = ISMRMRD::ISMRMRD_AcquisitionHeader;
using Image = ISMRMRD::ISMRMRD_ImageHeader;

AcquisitionHeader unpack(const Readout& from);
Readout pack(const AcquisitionHeader& from, std::uint32_t number);

/// For floats or complex floats, without attributes or indices.
Image pack(const ImageLabel& label, Values values);

}  // namespace mrirecon::wire
