#pragma once

#include "recon/imaging/method.hpp"

namespace mrirecon {

/// Steps that change the images of another in place.

/// Restores the side of k-space that partial Fourier leaves out. Images that are joined from two sets of maps are left
/// as they are, since their phase jumps at the fold.
Imaging restore_partial_fourier(Imaging imaging, const Options& options, const Task& task);

/// With a field map, gives the images the phase that they had at the time that the options name.
Imaging at_echo_time(Imaging imaging, const Options& options, const Task& task);

/// Moves simultaneous slices back by the fractions of a voxel by which their calibration displaced them.
Imaging undo_displacements(Imaging imaging, const Task& task);

}  // namespace mrirecon
