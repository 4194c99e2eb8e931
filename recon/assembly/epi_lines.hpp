#pragma once

#include "recon/assembly/epi_phases.hpp"
#include "recon/assembly/frame.hpp"

namespace mrirecon {

/// Notes how the lines of an EPI scan are sampled, and warns if the header contradicts that.
void describe_epi_window(const ScanSource& source, const ScanLayout& layout, Journal& journal);

/// Whether readouts of an EPI scan are echo-planar themselves. Those of a reference scan may come from another
/// sequence.
bool is_echo_planar(const ScanSource& source, const ScanLayout& layout, const EpiShots& shots,
                    const Readouts& readouts);

/// Places the lines of an EPI scan on the grid. Each is regridded from the gradient's ramps, and given its phase.
Frame gather_epi_lines(Device& host, FrameReader& reader, EpiPhases& phases, bool timed);

}  // namespace mrirecon
