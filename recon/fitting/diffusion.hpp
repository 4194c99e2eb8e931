#pragma once

#include <array>
#include <span>

#include "recon/scan/header.hpp"

namespace mrirecon {

/// Turns diffusion-weighted images into maps of diffusivity, in um^2/ms.
class DiffusionFit {
 public:
  /// The images of the lowest b are the baseline. Throws unless there are others.
  explicit DiffusionFit(std::vector<DiffusionWeighting> table);

  /// Whether the directions fix a tensor.
  [[nodiscard]] bool has_tensor() const { return has_tensor_; }

  /// From images [weighting][voxel] to three maps: the mean over the weighted images of ln(S0 / S) / b, and the mean
  /// diffusivity and fractional anisotropy of the tensor, if there is one. The tensor is fitted to the logarithms by
  /// least squares, weighted by the square of the signal that a first fit gives. All are 0 where the baseline is within
  /// the noise, whose deviation in one part of a voxel is `noise`.
  [[nodiscard]] std::vector<float> maps(std::span<const Complex> images, float noise) const;

 private:
  [[nodiscard]] bool is_baseline(const DiffusionWeighting& entry) const;
  [[nodiscard]] std::array<double, 2> fit_tensor(std::span<const double> logarithms) const;

  std::vector<DiffusionWeighting> table_;
  double lowest_b_;
  double baseline_b_ = 0;
  bool has_tensor_ = false;
  /// For each image: the factors of ln S0 and of the tensor's six elements in the logarithm of its signal.
  std::vector<std::array<double, 7>> design_;
};

}  // namespace mrirecon
