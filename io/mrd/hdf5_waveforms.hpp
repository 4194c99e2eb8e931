#pragma once

#include <functional>

#include "io/mrd/hdf5.hpp"
#include "recon/scan/source.hpp"

namespace mrirecon::hdf5 {

/// Visits the first channel of each waveform of the breathing that a scan's group holds.
void visit_breathing(hid_t group, const std::function<void(const Waveform&)>& visit);

}  // namespace mrirecon::hdf5
