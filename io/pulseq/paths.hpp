#pragma once

#include "io/pulseq/playback.hpp"

/// The ways that ADC events take through k-space, in cycles per field of view along the sequence's axes.
namespace mrirecon::pulseq {

/// Positions that differ by less than this are one. The text of a sequence rounds its gradients.
inline constexpr double same_place = 0.05;

/// Some samples of a window.
struct Stretch {
  std::int32_t window;
  Index first;
  Index count;
  Vector from;
  Vector middle;
  Vector to;
  /// Where it passes nearest to the centre, in samples from `first`, and how near.
  double nearest;
  double distance;
  bool is_straight;
  bool is_evenly_spaced;
};

struct Path {
  Stretch whole;
  Vector lowest;
  Vector highest;
  /// The axis along which it reaches furthest.
  int axis;
  /// The lines along that axis, if it consists of those but for the turns between them.
  std::vector<Stretch> lines;
  /// The sums of the products of a few samples' coordinates.
  Triple<Vector> moments;
};

/// `scale` takes 1/m to cycles.
std::vector<Path> trace_paths(const Playback& playback, const Vector& scale);

}  // namespace mrirecon::pulseq
