#pragma once

#include "recon/imaging/method.hpp"

namespace mrirecon {

/// It has one frame. Throws unless the scan has simultaneous slices.
Series leakage_series(const Request& request);

/// Takes each slice's single-band reference through the imaging as if it were the whole sum. What lands in the other
/// slices is added in squares, and divided by the brightness of the tissue. The result is empty unless the batch has
/// the series' frame.
Images measure_leakage(const Imaging& imaging, const Task& task);

}  // namespace mrirecon
