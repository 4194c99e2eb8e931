#pragma once

#include <span>

#include "primitives/algebra/linear_operator.hpp"
#include "primitives/sparse/sparse.hpp"
#include "recon/base/journal.hpp"

namespace mrirecon {

/// W^H W, where W takes the difference of each pair of neighbours, weighted down where the anatomy has an edge between
/// them. What counts as an edge follows from the anatomy's own range and noise, so its units do not matter.
CsrMatrix prior_matrix(Device& device, const Shape& shape, std::span<const float> anatomy, Journal& journal);

/// That matrix for each volume of an array, times that volume's strength. The anatomy and the journal must outlive it.
LinearOperator edge_weighted_roughness(Device& device, const Axes& axes, const Shape& shape,
                                       std::span<const float> anatomy, std::vector<float> strengths, Journal& journal);

}  // namespace mrirecon
