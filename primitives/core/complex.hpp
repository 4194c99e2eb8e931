#pragma once

#include <cmath>
#include <numbers>

#include "primitives/core/host_device.hpp"

namespace mrirecon {

inline constexpr double two_pi = 2 * std::numbers::pi;

/// A complex number over floats or over vectors of them. Unlike std::complex it works in GPU code, and its product
/// has no branch for infinities.
template <class T>
struct alignas(8) alignas(T) BasicComplex {
  T re;
  T im;

  friend MRIRECON_HD BasicComplex operator+(const BasicComplex& a, const BasicComplex& b) {
    return {a.re + b.re, a.im + b.im};
  }
  friend MRIRECON_HD BasicComplex operator-(const BasicComplex& a, const BasicComplex& b) {
    return {a.re - b.re, a.im - b.im};
  }
  friend MRIRECON_HD BasicComplex operator*(const BasicComplex& a, float b) { return {a.re * b, a.im * b}; }
  friend MRIRECON_HD BasicComplex conj(const BasicComplex& a) { return {a.re, -a.im}; }

  template <class U>
  MRIRECON_HD BasicComplex operator*(const BasicComplex<U>& b) const {
    return {re * b.re - im * b.im, re * b.im + im * b.re};
  }
  MRIRECON_HD BasicComplex& operator+=(const BasicComplex& b) { return *this = *this + b; }
  MRIRECON_HD BasicComplex& operator-=(const BasicComplex& b) { return *this = *this - b; }
};

using Complex = BasicComplex<float>;

/// a * conj(b)
template <class T, class U>
MRIRECON_HD BasicComplex<T> times_conj(const BasicComplex<T>& a, const BasicComplex<U>& b) {
  return {a.re * b.re + a.im * b.im, a.im * b.re - a.re * b.im};
}

/// |a|^2
MRIRECON_HD float power(Complex a) { return a.re * a.re + a.im * a.im; }

/// exp(2 pi i turns), with the angle reduced in double precision.
MRIRECON_HD Complex phasor(double turns) {
  const auto angle = static_cast<float>(two_pi * (turns - rint(turns)));
  return {cosf(angle), sinf(angle)};
}

}  // namespace mrirecon
