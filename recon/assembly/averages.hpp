#pragma once

#include "recon/assembly/frame.hpp"
#include "recon/scan/layout.hpp"

namespace mrirecon {

/// The readouts of each average, if there are several.
std::vector<Readouts> split_averages(const ScanSource& source, const Readouts& readouts);

/// Each average on the lines that all of them have, or nothing if there are no such lines.
std::vector<Readouts> on_common_lines(const ScanSource& source, std::vector<Readouts> averages);

/// The averages that have every imaging line of the fullest, without their lines for calibration alone.
std::vector<Readouts> whole_averages(const ScanSource& source, std::vector<Readouts> averages);

/// The share of the power at the centre of k-space that is lost between averages on different trajectories.
double loss_at_centre(ScanSource& source, const ScanLayout& layout, std::span<const Readouts> averages);

/// The most averages that an image of the scan has.
Index most_averages(const ScanSource& source, const ScanLayout& layout);

/// The share of the strong samples' power that the mean of these frames would lose, beyond their noise. It is near 0
/// unless each has a phase of its own, or the object has moved. They must be sampled alike.
double loss_by_averaging(std::span<const Frame> averages);

/// The mean of frames that are sampled alike.
Frame mean_of(std::vector<Frame> averages);

}  // namespace mrirecon
