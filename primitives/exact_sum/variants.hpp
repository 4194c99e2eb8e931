#pragma once

#include "primitives/exact_sum/exact_sum.hpp"

namespace mrirecon {

Variant<ExactSum> separable_sum_on_cpu();
Variant<ExactSum> direct_sum_on_cpu();

/// In the CUDA module.
Variant<ExactSum> separable_sum_on_cuda();

}  // namespace mrirecon
