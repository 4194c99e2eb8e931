#pragma once

#include <vector>

#include "primitives/core/complex.hpp"
#include "primitives/core/shape.hpp"

namespace mrirecon {

/// Curves over the contrasts of a scan, such as a basis or a dictionary.
struct Curves {
  Index frames = 0;
  /// [curve][frame]
  std::vector<Complex> values;

  [[nodiscard]] Index count() const { return std::ssize(values) / frames; }
};

/// Signals by their relaxation times. They form a grid [T2][T1] if `columns` is less than their count, and else a list.
struct Dictionary {
  Curves signals;
  Index columns = 0;
  std::vector<float> t1_ms;
  std::vector<float> t2_ms;
};

/// The pulses of a fingerprinting scan, one for each contrast. A TR runs to the next pulse.
struct Schedule {
  std::vector<double> flip_degrees;
  std::vector<double> repetition_times_ms;
};

/// As many curves as leave under `error` of what they are to span, in the root mean square, within two bounds.
struct BasisSize {
  Index fewest;
  Index most;
  double error;
};

/// The orthonormal curves that come nearest to spanning these, once each is normalised. They are real if these are.
Curves principal_curves(const Curves& curves, const BasisSize& size);

/// [curve][coefficient]: the curves in an orthonormal basis.
std::vector<Complex> coefficients_in(const Curves& basis, const Curves& curves);

}  // namespace mrirecon
