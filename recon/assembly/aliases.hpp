#pragma once

#include "recon/assembly/frame.hpp"
#include "recon/assembly/slice_phases.hpp"

namespace mrirecon {

/// Lines on a lattice that repeats with the grid fold each voxel onto a few others, and onto no more (Pruessmann et
/// al., Magn. Reson. Med. 42:952, 1999).
struct Aliases {
  /// From any voxel to each of those that it folds with. The first is 0.
  std::vector<Shape> shifts;
  /// [direction][x][shift]: the phase with which each folds.
  std::vector<Complex> phases;
  /// Whether the lines are the lattice and nothing else. Otherwise there are further ones, such as a full centre.
  bool is_exact = false;
  /// For each of the sampling's lines.
  std::vector<bool> is_on_lattice = {};
  /// Simultaneous slices lie along z, and each has this share of the shifts.
  Index slices = 1;
  /// Where those have ghosts of their own, each direction of the readout is a lattice, and the phases vary along x.
  Index directions = 1;

  [[nodiscard]] Index count() const { return std::ssize(shifts); }
};

/// Nothing unless whole readouts fill such a lattice, with lines skipped, over all of the grid.
std::optional<Aliases> find_aliases(const Sampling& sampling);

/// The step between lines that lie evenly spaced, if they do and it divides the grid.
std::optional<Index> even_step(const Sampling& sampling);

/// By how many voxels along y each slice is shifted against the first in such lines, if its phases are a shift at all.
std::optional<std::vector<double>> slice_shifts(const Sampling& sampling, const SlicePhases& phases);

/// For simultaneous slices. Nothing unless those shifts are whole voxels. What partial Fourier leaves out counts as
/// measured zeros, and is restored afterwards.
std::optional<Aliases> find_aliases(const Sampling& sampling, const SlicePhases& phases);

}  // namespace mrirecon
