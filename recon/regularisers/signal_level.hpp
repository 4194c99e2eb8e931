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
  /// Unless the centre of k-space is sampled in full: the samples that there are for each unknown.
  std::optional<double> folded_centre;
  /// That power of the noise itself.
  double voxel_noise;
  /// The radius in cycles of the gap that a trajectory leaves at the centre, as ZTE's does, or 0 if it is under
  /// about 1.
  float central_gap;
  /// The image's power at a frequency is about this over L + L^2, on the scale of `voxel_noise`. L is the transform of
  /// the negative Laplacian.
  double detail;
};

/// One for each frame. The planner has planned them, and the weights are those of the axes in L.
std::vector<SignalLevel> measure_signal(const Batch& batch, FourierPlanner& planner, const Triple<float>& axis_weights);

}  // namespace mrirecon
