#pragma once

#include <map>

#include "recon/base/journal.hpp"
#include "recon/scan/geometry.hpp"
#include "recon/scan/source.hpp"

namespace mrirecon {

struct ScanLayout;

/// Late gradients move a spoke with the unit direction n by S n, for a symmetric matrix S (Peters et al., Magn. Reson.
/// Med. 50:1, 2003).
struct GradientDelays {
  /// The rows of S, in cycles per millimetre.
  Triple<Vector> rows{};

  /// The shift of a spoke from `first` to `last`. All three are in cycles per voxel.
  [[nodiscard]] Vector shift(const Vector& first, const Vector& last, const Triple<double>& voxel_mm) const;
};

/// By slice counter. Empty unless the readouts are straight spokes through the centre of k-space that agree with each
/// other markedly better once they are moved.
std::map<std::uint16_t, GradientDelays> find_delays(ScanSource& source, const ScanLayout& layout, Journal& journal);

}  // namespace mrirecon
