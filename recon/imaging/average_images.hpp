#pragma once

#include "recon/imaging/method.hpp"

namespace mrirecon {

/// Makes an image of each average that a frame keeps apart, takes out the smooth phase by which it differs from those
/// before it, and gives their mean. Unlike a mean of magnitudes, that of complex images has no floor of noise.
Imaging over_averages(Imaging imaging, const Task& task);

}  // namespace mrirecon
