#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <utility>

#include "primitives/core/complex.hpp"

/// Vector code for the CPU twins, written once over a lane count and compiled for each instruction set.
namespace mrirecon::simd {

template <int Lanes>
struct VectorOf {
  // A typedef, because GCC drops a dependent vector_size from an alias.
  typedef float Type __attribute__((vector_size(4 * Lanes), may_alias));
};

template <int Lanes>
using Floats = typename VectorOf<Lanes>::Type;

/// `Lanes` complex numbers: their real parts, then their imaginary parts.
template <int Lanes>
using Complexes = BasicComplex<Floats<Lanes>>;

/// The floats in a vector register: 16, 8 or 4. The environment variable MRIRECON_LANES lowers it.
int widest_lanes();

namespace detail {
#ifdef __x86_64__
template <class Work>
[[gnu::target("avx512f,avx512vl,avx512dq,avx2,fma"), gnu::flatten]] void run_16(const Work& work) {
  work.template operator()<16>();
}
template <class Work>
[[gnu::target("avx2,fma"), gnu::flatten]] void run_8(const Work& work) {
  work.template operator()<8>();
}
#endif
template <class Work>
[[gnu::flatten, gnu::noinline]] void run_4(const Work& work) {
  work.template operator()<4>();
}
}  // namespace detail

/// Runs `[&]<int Lanes> { ... }`, with all that it calls inlined into code for this machine's widest vectors.
/// OpenMP regions go around this call: one inside it would be compiled for the baseline.
template <class Work>
void dispatch(const Work& work) {
#ifdef __x86_64__
  const int lanes = widest_lanes();
  if (lanes == 16) return detail::run_16(work);
  if (lanes == 8) return detail::run_8(work);
#endif
  detail::run_4(work);
}

template <int Lanes>
void load(Floats<Lanes>& to, const void* from) {
  std::memcpy(&to, from, sizeof to);
}

template <int Lanes>
void store(void* to, const Floats<Lanes>& from) {
  std::memcpy(to, &from, sizeof from);
}

/// Reads `Lanes` consecutive complex numbers.
template <int Lanes>
Complexes<Lanes> load_split(const Complex* from) {
  Floats<Lanes> low;
  Floats<Lanes> high;
  load<Lanes>(low, from);
  load<Lanes>(high, from + Lanes / 2);
  return [&]<int... I>(std::integer_sequence<int, I...>) {
    return Complexes<Lanes>{__builtin_shufflevector(low, high, (2 * I)...),
                            __builtin_shufflevector(low, high, (2 * I + 1)...)};
  }
  (std::make_integer_sequence<int, Lanes>{});
}

/// Writes `Lanes` consecutive complex numbers.
template <int Lanes>
void store_joined(Complex* to, const Complexes<Lanes>& from) {
  [&]<int... I>(std::integer_sequence<int, I...>) {
    store<Lanes>(to, __builtin_shufflevector(from.re, from.im, (I / 2 + I % 2 * Lanes)...));
    store<Lanes>(to + Lanes / 2, __builtin_shufflevector(from.re, from.im, ((I + Lanes) / 2 + I % 2 * Lanes)...));
  }
  (std::make_integer_sequence<int, Lanes>{});
}

/// The same for at most `count` of them. Lanes past that read as zero.
template <int Lanes>
Complexes<Lanes> load_some(const Complex* from, std::ptrdiff_t count) {
  if (count >= Lanes) return load_split<Lanes>(from);
  Complex padded[Lanes] = {};
  std::copy_n(from, count, padded);
  return load_split<Lanes>(padded);
}

template <int Lanes>
void store_some(Complex* to, std::ptrdiff_t count, const Complexes<Lanes>& from) {
  if (count >= Lanes) return store_joined<Lanes>(to, from);
  Complex padded[Lanes];
  store_joined<Lanes>(padded, from);
  std::copy_n(padded, count, to);
}

/// Transposes a square of floats by exchanging its off-diagonal blocks, from the largest to single elements.
template <int Lanes, int Block = Lanes / 2>
void transpose(Floats<Lanes>* rows) {
#pragma GCC unroll 16
  for (int row = 0; row < Lanes; ++row) {
    if ((row & Block) != 0) continue;
    const Floats<Lanes> a = rows[row];
    const Floats<Lanes> b = rows[row + Block];
    [&]<int... I>(std::integer_sequence<int, I...>) {
      rows[row] = __builtin_shufflevector(a, b, ((I & Block) != 0 ? I - Block + Lanes : I)...);
      rows[row + Block] = __builtin_shufflevector(a, b, ((I & Block) != 0 ? I + Lanes : I + Block)...);
    }
    (std::make_integer_sequence<int, Lanes>{});
  }
  if constexpr (Block > 1) transpose<Lanes, Block / 2>(rows);
}

/// Fills a vector with one complex number, as it lies in memory.
template <int Lanes>
void repeat_pair(Floats<Lanes>& to, Complex value) {
  // As one 64-bit word, which is a single broadcast.
  typedef std::uint64_t Words __attribute__((vector_size(4 * Lanes)));
  const Words words = Words{} + std::bit_cast<std::uint64_t>(value);
  std::memcpy(&to, &words, sizeof to);
}

/// The sum of the complex numbers in such a vector.
template <int Lanes>
Complex sum_pairs(const Floats<Lanes>& values) {
  if constexpr (Lanes == 2) {
    return {values[0], values[1]};
  } else {
    return [&]<int... I>(std::integer_sequence<int, I...>) {
      return sum_pairs<Lanes / 2>(__builtin_shufflevector(values, values, I...) +
                                  __builtin_shufflevector(values, values, (I + Lanes / 2)...));
    }
    (std::make_integer_sequence<int, Lanes / 2>{});
  }
}

template <int Lanes>
float sum(const Floats<Lanes>& values) {
  float total = 0;
  for (int lane = 0; lane < Lanes; ++lane) total += values[lane];
  return total;
}

}  // namespace mrirecon::simd
