#pragma once

#include <vector>

#include "primitives/core/complex.hpp"
#include "primitives/core/shape.hpp"

namespace mrirecon {

/// The share of voxels at evenly spaced frequencies, which lie symmetrically about 0.
struct FieldHistogram {
  double step_hz = 0;
  std::vector<double> shares;

  [[nodiscard]] double reach_hz() const { return step_hz * static_cast<double>(shares.size() - 1) / 2; }
  /// That of the differences between two voxels.
  [[nodiscard]] FieldHistogram of_differences() const;
};

/// Least-squares time segmentation (Sutton et al., IEEE Trans. Med. Imaging 22:178, 2003):
///
///     exp(-2 pi i f t)  =  sum over terms l of  w_l(t) exp(-2 pi i f times[l])
///
/// For a symmetric histogram the weights are real.
struct Segments {
  std::vector<double> times_s;
  /// [term][point]: w_l at `first_s + point * step_s`, with a point to spare before the span and two after it.
  std::vector<Complex> weights;
  double first_s = 0;
  double step_s = 1;

  [[nodiscard]] Index terms() const { return std::ssize(times_s); }
  [[nodiscard]] Index points() const { return std::ssize(weights) / terms(); }
};

/// As few terms as keep the RMS error over the histogram within `accuracy`, at every time of the span.
Segments design_segments(const FieldHistogram& histogram, double first_s, double last_s, double accuracy);

}  // namespace mrirecon
