#pragma once

#include "primitives/algebra/linear_operator.hpp"
#include "primitives/convolution/convolution.hpp"
#include "primitives/sparse/sparse.hpp"

/// The primitives as operators.

namespace mrirecon {

LinearOperator identity(Device& device, const Axes& axes);

/// Multiplies by `gain` times real weights, which repeat every `period` elements. They are a device array that must
/// outlive the operator.
LinearOperator diagonal(Device& device, const Axes& axes, const float* weights, Index period, float gain = 1);

/// D^H D + shift for each volume of an array, times that volume's strength. D takes the difference of each pair of
/// neighbours, whose square counts with the weight of its axis.
LinearOperator roughness(Device& device, const Axes& axes, const Shape& shape, std::vector<float> strengths,
                         const Triple<float>& axis_weights = {1, 1, 1}, float shift = 0);

/// The discrete Fourier transform of a volume, with index 0 as the origin on both sides, and not normalised.
LinearOperator fft_operator(Device& device, const Shape& shape);

/// The convolution of a complex volume.
LinearOperator convolution_operator(Device& device, const Convolution::Spec& spec);

/// From the axis "column" to the axis "row", for each index of the axis "vector".
LinearOperator sparse_operator(Device& device, CsrMatrix matrix, Index vectors = 1);

}  // namespace mrirecon
