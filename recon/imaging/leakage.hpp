#pragma once

#include "recon/imaging/method.hpp"

namespace mrirecon {

/// It has one frame. Throws unless the scan has simultaneous slices.
Series leakage_series(const Request& request);

/// Takes each slice of the first image alone through the signal model and the imaging. What lands in the other slices
/// is added in squares, and divided by the brightness of the tissue. The result is empty unless the batch has the
/// series' frame.
Images measure_leakage(const Imaging& imaging, std::span<const Complex> images, const Task& task);

}  // namespace mrirecon
