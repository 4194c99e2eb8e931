#pragma once

#include <optional>
#include <span>

#include "recon/base/matrix.hpp"
#include "recon/scan/source.hpp"

namespace mrirecon {

/// The breathing in samples from the centre of k-space, [spoke][feature], or nothing if they show none. `angles` are
/// those of the spokes within their plane, on which the samples also depend. The times rise.
std::optional<std::vector<double>> breathing_in_samples(const Eigen::MatrixXd& features, std::span<const double> angles,
                                                        std::span<const double> times_s);

/// A stored waveform at some time stamps, or nothing if it is flat or does not cover them.
std::optional<std::vector<double>> breathing_in_waveform(std::vector<Waveform> stretches,
                                                         std::span<const double> stamps);

}  // namespace mrirecon
