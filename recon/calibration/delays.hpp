#pragma once

#include "recon/scan/layout.hpp"

namespace mrirecon {

/// What has been found for one slice.
struct SliceDelays {
  std::uint16_t counter;
  Geometry geometry;
  std::optional<GradientDelays> delays;
};

/// Fills in `layout.delays` for each slice whose readouts are straight spokes through or from the centre of k-space,
/// and agree markedly better once they are moved. Each slice is fitted from its repetitions up to its entry of
/// `last_repetitions`. One that shows no delays, as for lack of signal, takes those of the last parallel slice acquired
/// before it. `known` has the slices that an earlier part of the scan has settled, and gains the others.
void correct_delays(ScanSource& source, ScanLayout& layout, std::span<const std::uint16_t> last_repetitions,
                    std::vector<SliceDelays>& known, Journal& journal);

}  // namespace mrirecon
