#pragma once

#include "primitives/algebra/linear_operator.hpp"
#include "primitives/core/buffer.hpp"

namespace mrirecon {

/// The coil images that best fit some samples as one image times smooth coil profiles, both unknown (NLINV: Uecker et
/// al., Magn. Reson. Med. 60:674, 2008). `normal` is F^H W F for the channels, and `gridded` F^H W d, on the host.
/// `blurred` are coil images that are free of aliasing, to start from.
Buffer<Complex> nlinv_coil_images(const LinearOperator& normal, const Shape& shape, const Buffer<Complex>& gridded,
                                  const Buffer<Complex>& blurred);

}  // namespace mrirecon
