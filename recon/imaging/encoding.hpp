#pragma once

#include "recon/imaging/method.hpp"

namespace mrirecon {

/// The axes of one frame's unknowns.
Axes image_axes(const Task& task);

/// The signal model of a frame or a shot that the planner has planned: the weighted Fourier transform, with
/// off-resonance if there is a field map, after the sensitivities. Simultaneous slices each have their own, and add up.
LinearOperator encoding_of(const Frame& part, const Task& task, Weighted weighted = Weighted::yes);

/// That model with another transform, which is made for each slice from its calibration.
LinearOperator encoding_through(const Frame& part, const Task& task,
                                const std::function<LinearOperator(const Calibration&)>& transform_for);

/// The same map, for as many channels at a time as a transform takes.
LinearOperator by_coils(const LinearOperator& a, const Fourier& transform);

/// Its adjoint takes the samples of a frame or a shot from the host to A^H W d.
LinearOperator back_projection(const LinearOperator& encoding, const Frame& part, FourierPlanner& planner);

}  // namespace mrirecon
