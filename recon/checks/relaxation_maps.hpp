#pragma once

#include "recon/assembly/batch.hpp"

namespace mrirecon {

/// Warns of a map that is empty, and of one that is in doubt for much of the signal.
/// `contrasts` are the images [time][voxel], and `maps` what `fit_relaxation` made of them.
void check_relaxation_maps(const Batch& batch, std::span<const Complex> contrasts, std::span<const float> maps,
                           Journal& journal);

/// The same for the maps of a fingerprint's match.
void check_fingerprint_maps(const Batch& batch, std::span<const float> maps, Journal& journal);

}  // namespace mrirecon
