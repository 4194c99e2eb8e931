#pragma once

#include "recon/imaging/method.hpp"

namespace mrirecon {

/// How coil images become one. By the maps, the image is S^H (F^H W d) / S^H S. Otherwise it is the root sum of
/// squares, which loses no signal where maps are wrong, and takes the phase of the former if the calibration has maps.
struct CoilCombination {
  bool by_maps;
  bool with_phase;
  PartialFourierMethod partial_fourier;
};

/// The combination that the options ask for. Throws if they contradict each other.
CoilCombination choose_combination(const Request& request);

/// What it needs.
Needs needs_of(const CoilCombination& combination, const Request& request);

/// Completes a frame before it is transformed.
struct LineFilling {
  /// Gives the filled frame, with its samples on the device, or the outline of that for an outline.
  std::function<Frame(const Frame&, Journal&)> fill;
  /// What it holds for one sampling, given its outline, and the work for each frame.
  std::function<Footprint(const Frame&)> footprint;
};

/// Makes each frame's coil images F^H W d, a few channels at a time, restores partial Fourier in them, and combines
/// them. With a field map they are conjugate-phase images.
Imaging combine_coil_images(const CoilCombination& combination, const Task& task, const LineFilling& filling = {});

}  // namespace mrirecon
