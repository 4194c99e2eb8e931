#include "recon/assembly/line_phase.hpp"

#include "recon/assembly/frame.hpp"

namespace mrirecon {

ProfileProduct profile_product(std::span<const Complex> profile, std::span<const Complex> other, Index width) {
  ProfileProduct product(width);
  for (Index first = 0; first < std::ssize(profile); first += width) {
    for (Index x = 0; x < width; ++x) {
      const BasicComplex<double> value =
          times_conj(BasicComplex<double>{profile[first + x].re, profile[first + x].im}, other[first + x]);
      product[x] += std::complex(value.re, value.im);
    }
  }
  return product;
}

LinePhase fit_line_phase(const ProfileProduct& product) {
  const Index width = std::ssize(product);
  const auto at = [&](Index x) { return product[wrap(x, width)]; };
  const Index first = -(width / 2);
  // Neighbours give the slope without wrapping, and voxels further apart then give it more exactly.
  double slope = 0;
  for (Index apart = 1; apart == 1 || apart <= width / 4; apart *= 4) {
    std::complex<double> sum = 0;
    for (Index x = first; x + apart < first + width; ++x) sum += at(x + apart) * std::conj(at(x));
    slope += std::arg(sum * std::polar(1.0, -slope * static_cast<double>(apart))) / static_cast<double>(apart);
  }
  std::complex<double> sum = 0;
  for (Index x = first; x < first + width; ++x) sum += at(x) * std::polar(1.0, -slope * static_cast<double>(x));
  return {std::arg(sum) / two_pi, slope / two_pi};
}

bool is_significant(const LinePhase& phase, const ProfileProduct& product) {
  const Index width = std::ssize(product);
  double total = 0;
  double before = 0;
  double after = 0;
  for (Index x = 0; x < width; ++x) {
    const double size = std::abs(product[x]);
    total += size;
    before += size - product[x].real();
    after += size - (product[x] * std::polar(1.0, -two_pi * phase.at(signed_frequency(x, width)))).real();
  }
  // Two fitted numbers gain twice a voxel's misfit from noise alone.
  return after < 0.3 * total && (before - after) * static_cast<double>(width) > 20 * after;
}

}  // namespace mrirecon
