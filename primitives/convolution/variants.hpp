#pragma once

#include "primitives/convolution/convolution.hpp"

namespace mrirecon {

Variant<Convolution> direct_convolution_on_cpu();

/// These two run on every device: one direct pass for each factor, and a product of padded transforms.
Variant<Convolution> separable_convolution();
Variant<Convolution> convolution_by_fft();

}  // namespace mrirecon
