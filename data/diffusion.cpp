#include "data/diffusion.hpp"

#include <algorithm>
#include <random>

#include "recon/base/volume.hpp"
#include "recon/scan/geometry.hpp"

namespace mrirecon {

std::vector<DiffusionWeighting> make_diffusion_table(const Protocol& protocol) {
  std::vector<DiffusionWeighting> table(protocol.diffusion_directions > 0 ? 1 : 0);
  for (Index i = 0; i < protocol.diffusion_directions; ++i) {
    const double z = (static_cast<double>(i) + 0.5) / static_cast<double>(protocol.diffusion_directions);
    const double angle = two_pi * static_cast<double>(i) / std::numbers::phi;
    const double across = std::sqrt(1 - z * z);
    table.push_back({protocol.b_value, {across * std::cos(angle), across * std::sin(angle), z}});
  }
  return table;
}

double diffusivity(Complex voxel, const Triple<double>& direction) {
  // Tissues are told by their brightness, and blend at their borders as that does.
  const auto near = [&](double brightness) {
    return std::clamp(1.5 - std::abs(magnitude(voxel) - brightness) / 0.06, 0.0, 1.0);
  };
  const double in_fibres = 0.3 + 1.4 * std::pow(dot(direction, fibre_direction), 2);
  return 0.8 + near(0.72) * (in_fibres - 0.8) + near(0.24) * 1.7;
}

ShotMotion::ShotMotion(std::initializer_list<Index> seeds) {
  std::seed_seq sequence(seeds);
  std::mt19937 engine(sequence);
  for (double& term : terms_) term = std::uniform_real_distribution<double>(-0.5, 0.5)(engine);
}

double ShotMotion::turns_at(double x, double y) const {
  return terms_[0] + 0.8 * (terms_[1] * x + terms_[2] * y) +
         0.4 * (terms_[3] * x * x + terms_[4] * x * y + terms_[5] * y * y);
}

}  // namespace mrirecon
