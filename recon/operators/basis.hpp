#pragma once

#include "recon/base/curves.hpp"
#include "recon/operators/off_resonance.hpp"

namespace mrirecon {

/// The signal model of frames that lie in the span of a basis: from the images of the coefficients (x, y, z,
/// coefficient) to the weighted samples (sample, coil) of a transform whose sampling pools the frames. It is
///
///     basis * loop(coefficient, with_off_resonance(fourier) * coils)
///
/// and its normal form is one Toeplitz plan with a matrix of kernels, whose work does not depend on the frames. `field`
/// may be null, and `maps` is a device array [channel][voxel] that must outlive the operator.
LinearOperator in_subspace(const std::shared_ptr<Fourier>& transform, const std::shared_ptr<FieldModel>& field,
                           const Complex* maps, Index channels, const Curves& basis);

}  // namespace mrirecon
