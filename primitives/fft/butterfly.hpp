#pragma once

#include <bit>
#include <numeric>
#include <utility>

#include "primitives/core/complex.hpp"

/// Short transforms held in registers, with every twiddle factor a compile-time constant. The fused transforms
/// share them: over floats on the GPU, and over vectors of floats on the CPU.
namespace mrirecon::butterfly {

template <int I>
struct Constant {
  static constexpr int value = I;
};

template <class Step, int... I>
MRIRECON_HD void unroll(const Step& step, std::integer_sequence<int, I...> /*indices*/) {
  (step(Constant<I>{}), ...);
}

/// Calls `step(Constant<i>)` for i from 0 to Count - 1.
template <int Count, class Step>
MRIRECON_HD void unroll(const Step& step) {
  unroll(step, std::make_integer_sequence<int, Count>{});
}

/// cos(2 pi k / n) by its power series, since std::cos is not constexpr.
MRIRECON_HD constexpr double cos_turns(int k, int n) {
  const double angle = two_pi * (k % n) / n;
  double term = 1;
  double sum = 1;
  for (int order = 2; order < 50; order += 2) {
    term *= -angle * angle / (order * (order - 1));
    sum += term;
  }
  return sum;
}

/// exp(2 pi i K / N)
template <int K, int N>
struct Root {
  static constexpr float re = static_cast<float>(cos_turns(K, N));
  static constexpr float im = static_cast<float>(cos_turns(4 * K - N, 4 * N));
};

/// v * exp(2 pi i K / N)
template <int K, int N, class T>
MRIRECON_HD BasicComplex<T> rotate(const BasicComplex<T>& v) {
  constexpr int k = (K % N + N) % N;
  if constexpr (k == 0) {
    return v;
  } else if constexpr (4 * k == N) {
    return {-v.im, v.re};
  } else if constexpr (2 * k == N) {
    return {-v.re, -v.im};
  } else if constexpr (4 * k == 3 * N) {
    return {v.im, -v.re};
  } else {
    return v * Complex{Root<k, N>::re, Root<k, N>::im};
  }
}

/// a + b w and a - b w in place, for w = exp(2 pi i K / N). Writing w as cos (1 + i tan) makes that six multiply-adds.
template <int K, int N, class T>
MRIRECON_HD void cross(BasicComplex<T>& a, BasicComplex<T>& b) {
  constexpr int k = (K % N + N) % N;
  if constexpr (4 * k % N == 0) {
    const BasicComplex<T> turned = rotate<k, N>(b);
    b = a - turned;
    a += turned;
  } else {
    constexpr float cosine = Root<k, N>::re;
    constexpr float tangent = Root<k, N>::im / cosine;
    const BasicComplex<T> turned{b.re - b.im * tangent, b.im + b.re * tangent};
    b = a + turned * -cosine;
    a += turned * cosine;
  }
}

/// For a power of two: `dft`, or with a `Half` of 1 `half_shifted_dft`.
template <int N, int Sign, int Half, class T>
MRIRECON_HD void halving_dft(BasicComplex<T>* v) {
  if constexpr (N > 1) {
    BasicComplex<T> even[N / 2];
    BasicComplex<T> odd[N / 2];
    unroll<N / 2>([&](auto j) {
      even[j.value] = v[2 * j.value];
      odd[j.value] = v[2 * j.value + 1];
    });
    halving_dft<N / 2, Sign, Half>(even);
    halving_dft<N / 2, Sign, Half>(odd);
    unroll<N / 2>([&](auto output) {
      constexpr int k = decltype(output)::value;
      constexpr int half_steps = 2 * k + Half;
      cross<Sign * half_steps, 2 * N>(even[k], odd[k]);
      v[k] = even[k];
      v[k + N / 2] = odd[k];
    });
  }
}

/// The factor that a length is split by first; the length itself if it is prime.
MRIRECON_HD constexpr int first_factor(int n) {
  if (n % 4 == 0 && n > 4) return 4;
  int factor = 2;
  while (n % factor != 0) ++factor;
  return factor;
}

template <int N, int Sign, class T>
MRIRECON_HD void dft(BasicComplex<T>* v);

/// Pairs input j with N - j, which halves the multiplications.
template <int N, int Sign, class T>
MRIRECON_HD void odd_prime_dft(BasicComplex<T>* v) {
  constexpr int pairs = N / 2;
  BasicComplex<T> sums[pairs];
  BasicComplex<T> differences[pairs];
  const BasicComplex<T> first = v[0];
  unroll<pairs>([&](auto pair) {
    constexpr int j = decltype(pair)::value;
    sums[j] = v[j + 1] + v[N - 1 - j];
    differences[j] = v[j + 1] - v[N - 1 - j];
    v[0] += sums[j];
  });
  unroll<pairs>([&](auto output) {
    constexpr int k = decltype(output)::value + 1;
    BasicComplex<T> even = first + sums[0] * Root<k, N>::re;
    BasicComplex<T> odd = differences[0] * Root<k, N>::im;
    unroll<pairs - 1>([&](auto pair) {
      constexpr int j = decltype(pair)::value + 1;
      even += sums[j] * Root<(j + 1) * k, N>::re;
      odd += differences[j] * Root<(j + 1) * k, N>::im;
    });
    v[k] = even + rotate<Sign, 4>(odd);
    v[N - k] = even - rotate<Sign, 4>(odd);
  });
}

/// B transforms of length A, then A of length B. Coprime factors take Good's index map, which needs no twiddles.
template <int A, int B, int Sign, bool Coprime, class T>
MRIRECON_HD void composite_dft(BasicComplex<T>* v) {
  constexpr int n = A * B;
  BasicComplex<T> rows[A][B];
  unroll<B>([&](auto column_index) {
    constexpr int b = decltype(column_index)::value;
    BasicComplex<T> column[A];
    unroll<A>([&](auto a) { column[a.value] = v[(B * a.value + (Coprime ? A * b : b)) % n]; });
    dft<A, Sign>(column);
    unroll<A>([&](auto row) {
      constexpr int a = decltype(row)::value;
      rows[a][b] = rotate < Coprime ? 0 : Sign * a * b, n > (column[a]);
    });
  });
  unroll<A>([&](auto a) { dft<B, Sign>(rows[a.value]); });
  unroll<n>([&](auto k) { v[k.value] = rows[k.value % A][Coprime ? k.value % B : k.value / A]; });
}

template <int A, int B>
constexpr bool coprime = std::gcd(A, B) == 1;

template <int N>
constexpr bool power_of_two = std::has_single_bit(unsigned{N});

/// v[k] = sum over j of v[j] exp(Sign 2 pi i j k / N), in place and in natural order.
template <int N, int Sign, class T>
MRIRECON_HD void dft(BasicComplex<T>* v) {
  constexpr int factor = first_factor(N);
  if constexpr (power_of_two<N>) {
    halving_dft<N, Sign, 0>(v);
  } else if constexpr (factor == N) {
    odd_prime_dft<N, Sign>(v);
  } else {
    composite_dft<factor, N / factor, Sign, coprime<factor, N / factor>>(v);
  }
}

/// The same at the frequencies k + 1/2.
template <int N, int Sign, class T>
MRIRECON_HD void half_shifted_dft(BasicComplex<T>* v) {
  if constexpr (power_of_two<N>) {
    halving_dft<N, Sign, 1>(v);
  } else {
    unroll<N>([&](auto j) { v[j.value] = rotate<Sign* decltype(j)::value, 2 * N>(v[j.value]); });
    dft<N, Sign>(v);
  }
}

}  // namespace mrirecon::butterfly
