#pragma once

#include "recon/assembly/frame.hpp"
#include "recon/scan/layout.hpp"

namespace mrirecon {

/// The readouts of each average, if there are several averages and their counters name the same lines.
std::vector<Readouts> split_averages(const ScanSource& source, const Readouts& readouts);

/// The most averages that an image of the scan has.
Index most_averages(const ScanSource& source, const ScanLayout& layout);

/// The share of the strong samples' power that the mean of these frames would lose, beyond their noise. It is near 0
/// unless each has a phase of its own, or the object has moved. They must be sampled alike.
double loss_by_averaging(std::span<const Frame> averages);

/// The mean of frames that are sampled alike.
Frame mean_of(std::vector<Frame> averages);

}  // namespace mrirecon
