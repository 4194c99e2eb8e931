#pragma once

#include "primitives/core/simd.hpp"
#include "primitives/exact_sum/nodes.hpp"

namespace mrirecon::exact {

template <int Lanes>
struct IntegerVectors {
  typedef std::uint32_t Unsigned __attribute__((vector_size(4 * Lanes)));
  typedef std::int32_t Signed __attribute__((vector_size(4 * Lanes)));
};

template <int Lanes>
using Fixed = typename IntegerVectors<Lanes>::Unsigned;

/// From -0.5 to 0.5.
template <int Lanes>
void to_turns(const Fixed<Lanes>& phase, simd::Floats<Lanes>& turns) {
  const auto centred = __builtin_convertvector(phase, typename IntegerVectors<Lanes>::Signed);
  turns = __builtin_convertvector(centred, simd::Floats<Lanes>) * static_cast<float>(1 / fixed_per_turn);
}

/// exp(2 pi i t) for |t| <= 0.5, by polynomials fitted at Chebyshev nodes. Their error is under that of rounding.
template <int Lanes>
simd::Complexes<Lanes> vector_phasor(const simd::Floats<Lanes>& t) {
  const simd::Floats<Lanes> s = t * t;
  return {
      ((((((6.52865816F * s - 25.9675992F) * s + 60.167631F) * s - 85.4501395F) * s + 64.9391175F) * s - 19.7392045F) *
           s +
       1.0F),
      (((((-12.2688599F * s + 41.2037436F) * s - 76.5796879F) * s + 81.5961388F) * s - 41.3414194F) * s + 6.28318279F) *
          t};
}

/// The places of `Lanes` nodes.
template <int Lanes>
struct Places {
  void set(int lane, const Triple<std::uint32_t>& place) {
    x[lane] = place.x;
    y[lane] = place.y;
    z[lane] = place.z;
  }
  void turns_with(const Triple<std::uint32_t>& other, simd::Floats<Lanes>& turns) const {
    to_turns<Lanes>(x * other.x + y * other.y + z * other.z, turns);
  }

  Fixed<Lanes> x{};
  Fixed<Lanes> y{};
  Fixed<Lanes> z{};
};

}  // namespace mrirecon::exact
