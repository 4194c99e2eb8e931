#pragma once

#include <functional>

#include "recon/base/volume.hpp"

namespace mrirecon {

/// A head made of ellipsoids that has no mirror symmetry, with a smooth phase. It fills the matrix, and its tissue is
/// about 0.5 to 1.
Volumes make_phantom(const Shape& shape);

/// Gives its tissues folds like those of the cortex, and a fine grain, so that they are nowhere flat. Each seed
/// gives others.
void add_texture(Volumes& phantom, unsigned seed);

/// That head, where each of its parts has `value_for(brightness)` in place of its brightness. A voxel at an edge has
/// the mean over its volume.
Volumes make_phantom(const Shape& shape, const std::function<float(float brightness)>& value_for);

/// The same head in another contrast, as an anatomical scan would show it. It lacks the faint lesion.
std::vector<float> make_anatomy(const Shape& shape);

/// T1 or T2 in ms for each voxel of the phantom: longer in brighter tissue, and 0 in air.
std::vector<float> make_relaxation_times(const Volumes& phantom, bool t1);

/// A poor shim, and the hump above the sinuses. It runs from -1 to 1.
std::vector<float> make_field(const Shape& shape);

/// Loop coils on rings around the z axis, with a root sum of squares of 1.
Volumes make_coil_maps(const Shape& shape, Index coils);

}  // namespace mrirecon
