#pragma once

#include <memory>

#include "data/protocol.hpp"
#include "primitives/core/device.hpp"
#include "recon/base/volume.hpp"
#include "recon/scan/geometry.hpp"
#include "recon/scan/source.hpp"

namespace mrirecon {

struct Simulation {
  std::unique_ptr<MemorySource> scan;
  /// Both have the slices along z, and lie at `geometry`.
  Volumes truth;
  Volumes coil_maps;
  Geometry geometry;
  /// Empty on resonance.
  std::vector<float> off_resonance_hz = {};
  /// T1 or T2, where the protocol shows one.
  std::vector<float> relaxation_ms = {};
  /// With diffusion: the mean over its directions, in um^2/ms.
  std::vector<float> diffusivity = {};
};

/// Samples the phantom by the signal model, and adds white noise.
Simulation simulate(Device& device, const Protocol& protocol);

}  // namespace mrirecon
