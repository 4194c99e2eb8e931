#pragma once

#include "recon/assembly/frame.hpp"
#include "recon/assembly/frame_reader.hpp"

namespace mrirecon {

/// In a turbo spin echo each echo of the train has a phase of its own, and fills one segment of k-space. Where every
/// segment has an echo without phase encoding (flag 24), this gives all lines of a frame the phase of the central
/// one's.
void correct_echo_phases(Device& host, const FrameReader& reader, Frame& frame, Journal& journal);

}  // namespace mrirecon
