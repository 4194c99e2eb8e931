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
  /// Each is empty unless the protocol shows it.
  std::vector<float> t1_ms = {};
  std::vector<float> t2_ms = {};
  /// With diffusion: the mean over its directions, in um^2/ms.
  std::vector<float> diffusivity = {};
  /// Of a series.
  Curves basis = {};
  /// By readout: the depth of the breath, from 0 to 1.
  std::vector<float> breathing = {};

  /// T1, or else T2.
  [[nodiscard]] const std::vector<float>& relaxation_ms() const { return t1_ms.empty() ? t2_ms : t1_ms; }
};

/// Samples the phantom by the signal model, and adds white noise.
Simulation simulate(Device& device, const Protocol& protocol);

}  // namespace mrirecon
