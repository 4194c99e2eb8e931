#include "primitives/convolution/footprint.hpp"
#include "primitives/convolution/variants.hpp"

namespace mrirecon {

Convolution::Spec Convolution::Spec::separable(const Shape& shape, bool is_complex,
                                               const Triple<std::vector<Complex>>& factors) {
  Spec spec{shape, is_complex, {std::ssize(factors.x), std::ssize(factors.y), std::ssize(factors.z)}, {}, factors};
  const auto counted = [is_complex](Complex tap) { return is_complex ? tap : Complex{tap.re, 0}; };
  for (const Complex z : factors.z) {
    for (const Complex y : factors.y) {
      for (const Complex x : factors.x) spec.taps.push_back(counted(x) * counted(y) * counted(z));
    }
  }
  return spec;
}

std::unique_ptr<Convolution> plan_convolution(Device& device, const Convolution::Spec& spec) {
  if (spec.taps.empty() || std::ssize(spec.taps) != voxels(spec.kernel))
    throw Error("a convolution needs one tap for each cell of its kernel");
  return select<Convolution>(device, spec, {direct_convolution_on_cpu()},
                             {separable_convolution(), convolution_by_fft()});
}

Footprint convolution_footprint(Device& device, const Convolution::Spec& spec) {
  return outline_of<Convolution>(device, spec, {direct_convolution_on_cpu()},
                                 {separable_convolution(), convolution_by_fft()});
}

}  // namespace mrirecon
