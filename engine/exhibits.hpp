#pragma once

#include "recon/assembly/batch.hpp"
#include "recon/base/exhibits.hpp"
#include "recon/calibration/calibration.hpp"

namespace mrirecon {

/// Takes the sampling of a batch's first frame, and what was known when it was solved. `whitening` may be null.
Exhibits collect_exhibits(const Batch& batch, const Calibration& known, const ChannelMixer* whitening,
                          const Shape& matrix, Device& device);

}  // namespace mrirecon
