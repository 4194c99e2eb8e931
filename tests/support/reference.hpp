#pragma once

#include <complex>
#include <random>
#include <span>
#include <vector>

#include "primitives/core/complex.hpp"
#include "primitives/core/shape.hpp"

/// Plain double-precision sums that judge the product's numerics, and share no code with them.
namespace mrirecon::test {

using Exact = std::complex<double>;
using ExactVector = std::vector<Exact>;

class Random {
 public:
  explicit Random(unsigned seed) : engine_(seed) {}

  Index integer(Index low, Index high) { return std::uniform_int_distribution<Index>(low, high)(engine_); }
  std::vector<float> reals(Index count, float low, float high);
  std::vector<Complex> complexes(Index count);
  /// Uniform over the bandwidth.
  std::vector<KPoint> points(Index count);

 private:
  std::mt19937 engine_;
};

ExactVector exact(std::span<const Complex> values);
std::vector<Complex> rounded(const ExactVector& values);

/// |values - reference| / |reference|
double relative_error(std::span<const Complex> values, const ExactVector& reference);

/// The sum of conj(a) b.
Exact inner_product(std::span<const Complex> a, std::span<const Complex> b);

/// The transform along the middle axis of [outer][length][inner].
void direct_dft(ExactVector& data, Index inner, Index length, int sign);

/// The signal model's sum over voxels, and its adjoint, channel after channel.
ExactVector direct_forward(const Shape& shape, std::span<const KPoint> points, const ExactVector& images);
ExactVector direct_adjoint(const Shape& shape, std::span<const KPoint> points, const ExactVector& samples);

}  // namespace mrirecon::test
