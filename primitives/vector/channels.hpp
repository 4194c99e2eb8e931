#pragma once

#include "primitives/core/complex.hpp"
#include "primitives/core/device.hpp"

/// Sums across the channels of device arrays [channel][element].
namespace mrirecon {

/// sum += the sum over channels of conj(weights) * values. With the values as their own weights, this is the sum of
/// squares.
void add_channels(Device& device, const Complex* weights, const Complex* values, Index size, Index channels,
                  Complex* sum);

/// Brings each element to a root sum of squares of 1, or leaves it 0.
void normalise_channels(Device& device, Complex* values, Index size, Index channels);

}  // namespace mrirecon
