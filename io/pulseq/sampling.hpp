#pragma once

#include <map>

#include "io/pulseq/paths.hpp"

namespace mrirecon::pulseq {

using Warnings = std::map<std::string, std::string>;

/// Evenly spaced places along an axis of k-space: number n lies at (n + offset) step cycles.
struct Lattice {
  double step = 1;
  double offset = 0;
  /// The encoded matrix.
  Index size = 1;

  [[nodiscard]] Index number_of(double cycles) const { return std::llround(cycles / step - offset); }
};

/// Whether a window's samples belong to an image or to its reference scan.
bool holds_image(const Window& window);

/// How a sequence samples k-space. Apart from `axes`, its triples run along read, phase and slice.
struct Sampling {
  /// The sequence's axis for each of those.
  Triple<int> axes;
  Vector fov_m;
  Shape matrix;
  /// Whether all that holds an image is lines along read, on the lattices of phase and slice.
  bool is_cartesian;
  /// Each axis has one if all its samples lie on it.
  Triple<std::optional<Lattice>> lattices;
  /// The sign of the sequence's k in the signal model.
  double sign = 1;

  [[nodiscard]] Vector in_order(const Vector& v) const { return {v[axes.x], v[axes.y], v[axes.z]}; }
};

/// Throws for a sequence that makes no image.
Sampling find_sampling(const Playback& playback, std::span<const Path> all, const Vector& fov_m, Warnings& warnings);

}  // namespace mrirecon::pulseq
