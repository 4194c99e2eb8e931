#pragma once

#include "support/scans.hpp"

namespace mrirecon::test {

/// The faults of an echo-planar scan.
struct EpiProtocol {
  /// Of 40 x 36 voxels.
  Index acceleration = 1;
  Index shots = 1;
  bool ramps = true;
  /// How late the gradient is, in the first shot. Each further shot has as much again.
  double delay_us = 3;
  /// Between the two directions, in turns.
  double eddy_phase = 0.06;
  bool navigators = true;
  bool siemens = false;
  /// Along the readout.
  float position_mm = 0;
};

/// The phantom by the direct sum, along a gradient that is integrated numerically.
Simulation simulate_epi(const EpiProtocol& protocol);

}  // namespace mrirecon::test
