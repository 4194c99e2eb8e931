#pragma once

#include "recon/assembly/frame.hpp"

namespace mrirecon {

/// The share of k-space that each sample of any trajectory stands for, by the iteration of Pipe and Menon (Magn. Reson.
/// Med. 41:179, 1999). The window spans about one Nyquist cell, so where k-space is undersampled a sample is not
/// credited with the gap around it.
std::vector<float> density_weights(Device& device, const Shape& shape, const Trajectory& points);

}  // namespace mrirecon
