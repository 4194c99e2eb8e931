#pragma once

#include "io/pulseq/sorting.hpp"
#include "recon/scan/header.hpp"

namespace mrirecon::pulseq {

/// Makes contrasts of unlabelled repetitions that differ in their echo time, inversion time or flip angle.
void split_contrasts(const Playback& playback, std::vector<Readout>& readouts);

/// Writes the echo and inversion times, the TR, the flip angle and the echo spacing. Returns for each readout the
/// dephasing time at which its image passes the centre of k-space.
std::vector<double> describe_times(const Playback& playback, std::span<const Readout> readouts, ScanHeader& header,
                                   Warnings& warnings);

}  // namespace mrirecon::pulseq
