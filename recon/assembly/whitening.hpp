#pragma once

#include <optional>

#include "recon/assembly/channels.hpp"
#include "recon/scan/layout.hpp"

namespace mrirecon {

struct Whitening {
  ChannelMixer mixer;
  /// Of a stored imaging sample after whitening. Whitening keeps the mean over channels, and so the data's units.
  double noise_variance;
};

/// From the noise readouts of `other`, or if that is null the scan's own. Nothing if the scan has no usable noise; an
/// `other` that cannot serve is an error. `dwell_us` overrides that of the noise readouts.
std::optional<Whitening> measure_noise(ScanSource& scan, const ScanLayout& layout, ScanSource* other,
                                       std::optional<double> dwell_us, Journal& journal);

}  // namespace mrirecon
