#pragma once

#include "primitives/core/buffer.hpp"
#include "primitives/core/complex.hpp"
#include "primitives/sparse/sparse.hpp"

/// Random inputs for timing. Zeros can run faster than real data do.
namespace mrirecon {

std::vector<float> random_floats(Index size, float low = -1, float high = 1);
Buffer<Complex> random_complexes(Device& device, Index size);

/// Along random spokes, so that they crowd the centre as a scan's do.
std::vector<KPoint> random_spokes(Index size, bool volume);

/// Each row couples a voxel with its six neighbours, around the edges too.
CsrMatrix neighbour_matrix(Device& device, const Shape& shape);

}  // namespace mrirecon
