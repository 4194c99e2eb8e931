#pragma once

#include "engine/driver.hpp"

namespace mrirecon {

/// Crops a batch's part of one series to the image matrix, brings it to the scan's units, and hands each image to the
/// sink. The batch needs its labels, and no samples.
void deliver(const Job& job, const Batch& batch, Index number, Images solved, const Sink& sink);

}  // namespace mrirecon
