#pragma once

#include "primitives/sparse/sparse.hpp"

namespace mrirecon::cuda {

/// Loads cuSPARSE on first use, so that runs without it do not pay for that.
std::unique_ptr<SparseProduct> plan_with_cusparse(Device& device, const SparseProduct::Spec& spec);

}  // namespace mrirecon::cuda
