#pragma once

#include "recon/assembly/batch.hpp"
#include "recon/operators/fourier.hpp"

namespace mrirecon {

/// The energies of a frame's data and of the noise in them, in the weighted norm d^H W d.
struct SignalLevel {
  double data;
  double noise;
  /// The power per voxel that noise would have, over that of the signal, in a full scan with these samples' noise.
  double noise_to_signal;
  /// 1 where the centre of k-space is sampled in full, and else the share of the grid that is.
  double centre_density;
  /// That power of the noise itself.
  double voxel_noise;
  /// The radius in cycles of the gap that a trajectory leaves at the centre, as ZTE's does, or 0 if it is under
  /// about 1.
  float central_gap;
};

/// One for each frame, whose transforms give the weights.
std::vector<SignalLevel> measure_signal(const Batch& batch, std::span<const std::shared_ptr<Fourier>> transforms);

}  // namespace mrirecon
