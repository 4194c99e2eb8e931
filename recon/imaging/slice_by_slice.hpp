#pragma once

#include "recon/imaging/method.hpp"

namespace mrirecon {

/// The images of simultaneous slices, from an imaging for each that sees that slice's calibration alone.
Imaging slice_by_slice(const Task& task, const std::function<Imaging(const Task&, Index slice)>& plan);

}  // namespace mrirecon
