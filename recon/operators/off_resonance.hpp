#pragma once

#include "recon/operators/field_model.hpp"
#include "recon/operators/fourier_operator.hpp"

namespace mrirecon {

/// The same Fourier operator, or one for each frame, with the field's term in it: by a transform for each time segment,
/// or under `FourierMethod::exact` by the sums themselves. A null field changes nothing.
LinearOperator with_off_resonance(const LinearOperator& transform, const std::shared_ptr<FieldModel>& field);

/// Its adjoint takes samples on the host or the device to coil images, as many at a time as the transform takes. The
/// field may be null.
LinearOperator coil_gridding(const std::shared_ptr<Fourier>& transform, Index channels,
                             const std::shared_ptr<FieldModel>& field);

/// The samples that a frame would have had on resonance, to first order: what conjugate-phase correction changes in its
/// coil images is added to them. Zero off-resonance changes nothing.
Frame demodulated(const Frame& frame, const std::shared_ptr<Fourier>& transform,
                  const std::shared_ptr<FieldModel>& field, Device& host);
Footprint demodulation_footprint(const std::shared_ptr<Fourier>& transform, const std::shared_ptr<FieldModel>& field);

}  // namespace mrirecon
