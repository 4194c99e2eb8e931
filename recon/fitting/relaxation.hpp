#pragma once

#include "recon/assembly/batch.hpp"
#include "recon/operators/fourier.hpp"

namespace mrirecon {

enum class Relaxation { decay, recovery, look_locker };

/// The signals that the model can give at these times.
Curves relaxation_curves(Relaxation relaxation, std::span<const double> times_ms);

/// The deviation of the real or the imaginary part of a voxel of the batch's images, if their g-factor is 1.
float image_noise(const Batch& batch, FourierPlanner& planner);

/// From images [time][voxel] to four maps: the relaxation time in ms, M0, the root mean square of the residual, and the
/// time's standard error. All are 0 where no sample exceeds the noise, and `artefacts` times the tissue's brightness.
/// Enough of the times must differ to fix the model.
Buffer<float> fit_relaxation(Device& device, Relaxation relaxation, std::span<const double> times_ms, float noise,
                             const Buffer<Complex>& images, float artefacts = 0.01F);
Footprint relaxation_footprint(Index size, Index samples);

}  // namespace mrirecon
