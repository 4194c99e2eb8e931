#pragma once

#include "data/protocol.hpp"

namespace mrirecon {

/// The direction of the fibres in the phantom's white matter, in the patient's LPS coordinates.
inline constexpr Triple<double> fibre_direction{0.6, 0.64, 0.48};

/// b = 0, and then directions that are spread evenly over a half sphere. It is empty without diffusion.
std::vector<DiffusionWeighting> make_diffusion_table(const Protocol& protocol);

/// In um^2/ms, for a voxel of the phantom: 1.7 along the fibres and 0.3 across them, 2.5 in the ventricles, and else
/// 0.8.
double diffusivity(Complex voxel, const Triple<double>& direction);

/// The phase in turns that motion leaves a shot, at a point in half fields of view. It is smooth, and random by its
/// seed.
class ShotMotion {
 public:
  explicit ShotMotion(std::initializer_list<Index> seeds);
  [[nodiscard]] double turns_at(double x, double y) const;

 private:
  std::array<double, 6> terms_{};
};

}  // namespace mrirecon
