#pragma once

#include "data/protocol.hpp"
#include "recon/scan/source.hpp"

namespace mrirecon {

/// From one repetition of slices that are excited alone, with their references, to the protocol's repetitions of the
/// slices excited in groups. Blips count their phase from the isocentre, and RF pulses from a group's first slice.
void excite_in_groups(const Protocol& protocol, MemorySource& scan);

}  // namespace mrirecon
