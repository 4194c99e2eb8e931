#pragma once

#include <map>

#include "recon/assembly/frame.hpp"
#include "recon/assembly/slice_phases.hpp"
#include "recon/base/matrix.hpp"

namespace mrirecon {

/// How well single-band references explain the central lines of their sum. At each position along the readout, the sum
/// is fitted by the references with their phases, each convolved along ky with a short kernel of its own.
class BlipMisfit {
 public:
  BlipMisfit(const Frame& collapsed, std::span<const Frame> references);

  /// For phases that the slices have relative to each other: the matrix Q for which v^H Q v is the share of the sum
  /// that is left unexplained, once the lines of each blip of the period are multiplied by its entry of v.
  [[nodiscard]] Eigen::MatrixXcd quadratic_form(const SlicePhases& relative) const;

  /// The share of the sum that is noise, which no reading explains.
  [[nodiscard]] double noise_share() const { return noise_share_; }

 private:
  /// By ky: the channels of a line by position, at a low resolution.
  using Profiles = std::map<Index, Matrix>;

  static Profiles profiles_of(const Frame& frame, Index reach);

  Profiles sum_;
  std::vector<Profiles> references_;
  /// Of the kernels, either way.
  Index reach_;
  double noise_share_;
};

}  // namespace mrirecon
