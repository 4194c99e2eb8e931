#pragma once

#include "primitives/core/complex.hpp"
#include "primitives/core/selector.hpp"
#include "primitives/core/shape.hpp"

namespace mrirecon {

/// The largest eigenvalues, with unit eigenvectors, of many small Hermitian positive semi-definite matrices, by power
/// iteration with deflation. Where eigenvalues lie within a few percent of each other, a vector is a mixture of theirs.
class Eigenpairs : public Plan {
 public:
  struct Spec {
    int order;
    /// How many pairs to find in each matrix.
    int pairs;
  };
  static constexpr const char* primitive_name = "eigenpairs";

  /// An iteration ends once |A v - lambda v| is this fraction of the largest eigenvalue, or after `max_iterations`.
  static constexpr float tolerance = 1e-5F;
  static constexpr int max_iterations = 200;

  /// Device arrays: matrices [matrix][column][row], values [matrix][pair], vectors [matrix][pair][row].
  virtual void solve(const Complex* matrices, Index count, float* values, Complex* vectors) = 0;

  /// A starting vector that no structured matrix is likely to have at right angles to an eigenvector.
  static MRIRECON_HD Complex start(int row, int pair) { return phasor(0.381966 * (row + pair + 1) * (row + 1)); }
};

std::unique_ptr<Eigenpairs> plan_eigenpairs(Device& device, const Eigenpairs::Spec& spec);
Footprint eigenpairs_footprint(Device& device, const Eigenpairs::Spec& spec);

}  // namespace mrirecon
