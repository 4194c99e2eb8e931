#pragma once

#include "primitives/sparse/sparse.hpp"
#include "recon/calibration/coil_maps.hpp"
#include "recon/imaging/options.hpp"

namespace mrirecon {

/// The quadratic penalty of a batch of images: lambda times the regulariser, and a pull towards zero where the
/// calibration saw no signal.
class Penalty {
 public:
  /// One lambda for each image. `prior`, if not null, takes the place of the plain differences of `smooth`. It and the
  /// maps must outlive this. Two sets of maps go only with `l2`.
  Penalty(Device& device, const Shape& shape, Regularizer regularizer, std::vector<float> lambdas, const CoilMaps& maps,
          const CsrMatrix* prior);

  /// The part that is a multiple of the identity, which the solver adds at no cost.
  [[nodiscard]] std::vector<float> shifts() const;
  /// Adds the rest, applied to x, to y.
  void add(const Complex* x, Complex* y) const;

  /// The l2 regulariser dims what is fully sampled by 1 + lambda. This undoes that, so that images whose lambdas
  /// differ keep their relative brightness.
  void undo_shrinkage(Complex* x) const;

  [[nodiscard]] const std::vector<float>& lambdas() const { return lambdas_; }

 private:
  Device& device_;
  Shape shape_;
  Index sets_;
  Regularizer regularizer_;
  std::vector<float> lambdas_;
  Buffer<float> device_lambdas_;
  const float* emptiness_;
  std::unique_ptr<SparseProduct> prior_;
};

}  // namespace mrirecon
