#pragma once

#include <vector>

#include "primitives/core/complex.hpp"
#include "primitives/core/shape.hpp"
#include "primitives/fft/coupling.hpp"

namespace mrirecon {

/// The transform along one axis, in place, for as many lines as a vector has lanes. A line is an array of
/// `simd::Complexes`, passed here as floats. The spectrum stays in the scrambled order that the stages leave it in,
/// since a convolution only has to store its kernel in that order too.
///
/// A padded transform of 2 L points, the upper half zero, is two transforms of L points: of x[n], and of
/// x[n] exp(-i pi n / L).
class LineTransform {
 public:
  LineTransform(Index size, Coupling coupling);

  /// Whether the stages can factor a circular transform of this size.
  static bool factors(Index size);

  /// The entries of the spectrum, which a line must have room for.
  [[nodiscard]] Index entries() const { return padded_ ? 2 * length_ : length_; }
  /// The frequency that an entry of the spectrum holds: 0 throughout on an axis without coupling.
  [[nodiscard]] Index frequency(Index entry) const;

  /// From the line's first `size` entries to its spectrum, and back without normalising.
  void forward(float* line) const;
  void inverse(float* line) const;
  /// Both, with the spectrum multiplied by a kernel that has a vector of floats for each entry.
  void convolve(float* line, const float* kernel) const;

  struct Stage {
    int radix;
    /// The distance between the inputs of a butterfly.
    Index span;
    /// [span][radix - 1]
    std::vector<Complex> twiddles;
  };

 private:
  void split_halves(float* line) const;
  void join_halves(float* line) const;
  [[nodiscard]] Index half_floats() const;

  Index size_;
  Index length_;
  bool padded_;
  std::vector<Stage> stages_;
  std::vector<Complex> twist_;
};

}  // namespace mrirecon
