#pragma once

#include <complex>
#include <span>
#include <vector>

#include "primitives/core/complex.hpp"
#include "primitives/core/shape.hpp"

/// A profile is a readout transformed along x, as [channel][voxel] with the voxels in FFT order.
namespace mrirecon {

/// A phase along a profile, in turns: at the centre, and for each voxel from it.
struct LinePhase {
  double offset = 0;
  double slope = 0;

  [[nodiscard]] double at(Index x) const { return offset + slope * static_cast<double>(x); }
};

/// For each voxel: one profile times the conjugate of another, summed over the channels.
using ProfileProduct = std::vector<std::complex<double>>;
ProfileProduct profile_product(std::span<const Complex> profile, std::span<const Complex> other, Index width);

/// The straight line through the product's phase.
LinePhase fit_line_phase(const ProfileProduct& product);

/// Whether the product follows that phase closely, and better than it follows none by more than its noise explains.
bool is_significant(const LinePhase& phase, const ProfileProduct& product);

}  // namespace mrirecon
