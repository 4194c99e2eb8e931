#pragma once

#include "primitives/core/device.hpp"
#include "recon/base/journal.hpp"
#include "recon/imaging/options.hpp"
#include "recon/scan/source.hpp"
#include "recon/scan/side_inputs.hpp"

namespace mrirecon {

/// The first field map of a multi-echo scan, in Hz, for each stack of its slices. Of the options it takes the signs,
/// the echo times and the smoothing. Its warnings go to the journal, marked as its own.
std::vector<PlacedVolume> estimate_field_map(Device& device, ScanSource& scan, const Options& options,
                                             Journal& journal);

}  // namespace mrirecon
