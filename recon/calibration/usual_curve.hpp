#pragma once

#include "recon/assembly/frame.hpp"
#include "recon/base/curves.hpp"

namespace mrirecon {

/// The curve over the contrasts that most of a scan's signal follows, and how much of it a place in k-space holds. A
/// place is measured in a few contrasts only, so this learns the covariance of the coefficients from many places, by
/// expectation maximisation. The result depends on the span of the basis alone.
class UsualCurve {
 public:
  /// The curves are orthogonal, with a mean square of 1. They must outlive this.
  explicit UsualCurve(const Curves& basis) : basis_(basis) {}

  /// Takes runs of `length` samples that begin at `firsts`, and that measure the same places in different contrasts.
  void observe(const Frame& pooled, std::span<const Index> firsts, Index length);
  /// Call it after observe(), and before the rest.
  void learn();

  /// [frame]
  [[nodiscard]] std::vector<Complex> curve() const;
  /// With these weights, the sum of such runs is the best estimate of the curve's coefficient.
  [[nodiscard]] std::vector<Complex> weights(const Sampling& sampling, std::span<const Index> firsts) const;

 private:
  /// For samples y of unit power, at the rows B of the basis: B^H B, and the mean of B^H y y^H B.
  struct Observation {
    std::vector<Complex> gram;
    std::vector<Complex> moments;
  };

  const Curves& basis_;
  std::vector<Observation> observations_;
  std::vector<Complex> covariance_;
  /// The curve's coefficients.
  std::vector<Complex> principal_;
};

}  // namespace mrirecon
