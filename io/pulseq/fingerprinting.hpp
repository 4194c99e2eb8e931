#pragma once

#include "io/pulseq/sorting.hpp"
#include "recon/base/curves.hpp"

namespace mrirecon::pulseq {

/// If the flip angle goes up and down along each train of pulses, as in fingerprinting, makes a readout's place in its
/// train its contrast and returns the train. A train begins at each inversion. Otherwise the result is empty.
Schedule number_fingerprints(const Playback& playback, std::vector<Readout>& readouts);

}  // namespace mrirecon::pulseq
