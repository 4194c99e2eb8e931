#pragma once

#include "recon/assembly/frame.hpp"

namespace mrirecon {

/// Lines on a lattice that repeats with the grid fold each voxel onto a few others, and onto no more (Pruessmann et
/// al., Magn. Reson. Med. 42:952, 1999).
struct Aliases {
  /// From any voxel to each of those that it folds with. The first is 0.
  std::vector<Shape> shifts;
  /// The phase with which each folds.
  std::vector<Complex> phases;
  /// Whether the lines are the lattice and nothing else. Otherwise there are further ones, such as a full centre.
  bool is_exact = false;
  /// For each of the sampling's lines.
  std::vector<bool> is_on_lattice = {};

  [[nodiscard]] Index count() const { return std::ssize(shifts); }
};

/// Nothing unless whole readouts fill such a lattice, with lines skipped, over all of the grid.
std::optional<Aliases> find_aliases(const Sampling& sampling);

}  // namespace mrirecon
