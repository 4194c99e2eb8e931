#include "primitives/toeplitz/toeplitz.hpp"

#include "primitives/toeplitz/variants.hpp"

namespace mrirecon {

std::unique_ptr<Toeplitz> plan_toeplitz(Device& device, const Toeplitz::Spec& spec) {
  return select<Toeplitz>(device, spec, {fused_toeplitz_on_cpu()}, {toeplitz_by_fft()});
}

}  // namespace mrirecon
