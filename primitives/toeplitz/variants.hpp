#pragma once

#include "primitives/toeplitz/toeplitz.hpp"

namespace mrirecon {

/// Pruned transforms in cache, with vector lanes across lines.
Variant<Toeplitz> fused_toeplitz_on_cpu();

/// Pads where the coupling asks for it and calls the FFT primitive. Takes every problem, on every device.
Variant<Toeplitz> toeplitz_by_fft();

}  // namespace mrirecon
