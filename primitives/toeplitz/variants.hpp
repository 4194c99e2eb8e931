#pragma once

#include "primitives/toeplitz/toeplitz.hpp"

namespace mrirecon {

/// Pruned transforms in cache, with vector lanes across lines.
Variant<Toeplitz> fused_toeplitz_on_cpu();

/// The same, where nothing couples the positions along x.
Variant<Toeplitz> toeplitz_by_strips_on_cpu();

/// The same, for items that are mixed.
Variant<Toeplitz> mixed_toeplitz_on_cpu();

/// Pads where the coupling asks for it and calls the FFT primitive. Takes every problem, on every device.
Variant<Toeplitz> toeplitz_by_fft();

/// A volume that is not coupled along z is a batch of planes, for which a variant is chosen.
std::unique_ptr<Toeplitz> plan_toeplitz_by_planes(Device& device, const Toeplitz::Spec& spec);
Toeplitz::Outline outline_toeplitz_by_planes(Device& device, const Toeplitz::Spec& spec);

}  // namespace mrirecon
