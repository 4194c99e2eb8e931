#pragma once

#include "primitives/core/device.hpp"
#include "recon/base/journal.hpp"
#include "recon/imaging/options.hpp"
#include "recon/scan/side_inputs.hpp"
#include "recon/scan/source.hpp"

namespace mrirecon {

/// The first field map of a multi-echo scan, in Hz, for each stack of its slices. It uses the options' signs, and takes
/// out of them the echo times and the fieldmap pipeline's own. Its warnings go to the journal, marked as its own.
std::vector<PlacedVolume> estimate_field_map(Device& device, ScanSource& scan, Options& options, Journal& journal);

}  // namespace mrirecon
