#include "primitives/fft/line_transform.hpp"

#include <algorithm>

#include "primitives/core/simd.hpp"
#include "primitives/fft/butterfly.hpp"

namespace mrirecon {
namespace {

using butterfly::dft;
using butterfly::unroll;
using Stage = LineTransform::Stage;

/// Radix 8 is the largest whose butterfly about fits the sixteen registers of AVX2.
constexpr int radices[] = {8, 5, 7, 3, 4, 2};

template <class Work>
void with_radix(int radix, const Work& work) {
  simd::dispatch([&]<int Lanes>() {
    unroll<std::size(radices)>([&](auto i) {
      constexpr int candidate = radices[decltype(i)::value];
      if (radix == candidate) work.template operator()<Lanes, candidate>();
    });
  });
}

/// Decimation in frequency for the forward direction, and its mirror image for the inverse.
template <int Sign>
void run_stage(const Stage& stage, Index length, float* line) {
  with_radix(stage.radix, [&]<int Lanes, int Radix>() {
    const Index span = stage.span;
    for (Index block = 0; block < length; block += Radix * span) {
      auto* entry = reinterpret_cast<simd::Complexes<Lanes>*>(line) + block;
      const Complex* twiddle = stage.twiddles.data();
      for (Index j = 0; j < span; ++j, ++entry, twiddle += Radix - 1) {
        simd::Complexes<Lanes> v[Radix];
        unroll<Radix>([&](auto r) { v[r.value] = entry[r.value * span]; });
        if (Sign > 0 && span > 1) {
          unroll<Radix - 1>([&](auto r) { v[r.value + 1] = times_conj(v[r.value + 1], twiddle[r.value]); });
        }
        dft<Radix, Sign>(v);
        if (Sign < 0 && span > 1) {
          unroll<Radix - 1>([&](auto r) { v[r.value + 1] = v[r.value + 1] * twiddle[r.value]; });
        }
        unroll<Radix>([&](auto r) { entry[r.value * span] = v[r.value]; });
      }
    }
  });
}

/// The last forward stage, the kernel and the first inverse stage, in one pass.
void run_turning_stage(const Stage& stage, Index length, float* line, const float* kernel) {
  with_radix(stage.radix, [&]<int Lanes, int Radix>() {
    auto* entry = reinterpret_cast<simd::Complexes<Lanes>*>(line);
    const auto* gain = reinterpret_cast<const simd::Floats<Lanes>*>(kernel);
    for (const auto* end = entry + length; entry != end; entry += Radix, gain += Radix) {
      simd::Complexes<Lanes> v[Radix];
      unroll<Radix>([&](auto r) { v[r.value] = entry[r.value]; });
      dft<Radix, -1>(v);
      unroll<Radix>([&](auto r) { v[r.value] = {v[r.value].re * gain[r.value], v[r.value].im * gain[r.value]}; });
      dft<Radix, 1>(v);
      unroll<Radix>([&](auto r) { entry[r.value] = v[r.value]; });
    }
  });
}

/// Multiples of 8 keep the stages few.
Index half_length(Index size) { return size <= 8 ? next_smooth(size) : 8 * next_smooth(ceil_div(size, 8)); }

}  // namespace

LineTransform::LineTransform(Index size, Coupling coupling)
    : size_(size),
      length_(coupling == Coupling::padded ? half_length(size) : size),
      padded_(coupling == Coupling::padded) {
  if (coupling == Coupling::none) return;
  Index span = length_;
  for (const int radix : radices) {
    while (span % radix == 0 && !(radix == 8 && span == 16)) {
      span /= radix;
      Stage& stage = stages_.emplace_back(Stage{radix, span, {}});
      for (Index j = 0; j < span; ++j) {
        for (Index r = 1; r < radix; ++r) {
          stage.twiddles.push_back(phasor(-static_cast<double>(j * r) / static_cast<double>(span * radix)));
        }
      }
    }
  }
  for (Index n = 0; padded_ && n < size; ++n) {
    twist_.push_back(phasor(-0.5 * static_cast<double>(n) / static_cast<double>(length_)));
  }
}

bool LineTransform::factors(Index size) {
  for (const int radix : radices) {
    while (size % radix == 0) size /= radix;
  }
  return size == 1;
}

Index LineTransform::frequency(Index entry) const {
  Index frequency = entry / length_;
  Index weight = padded_ ? 2 : 1;
  for (const Stage& stage : stages_) {
    frequency += weight * (entry % length_ / stage.span % stage.radix);
    weight *= stage.radix;
  }
  return frequency;
}

Index LineTransform::half_floats() const { return 2 * length_ * simd::widest_lanes(); }

void LineTransform::split_halves(float* line) const {
  if (!padded_) return;
  simd::dispatch([&, size = size_, length = length_, twist = twist_.data()]<int Lanes>() {
    auto* even = reinterpret_cast<simd::Complexes<Lanes>*>(line);
    auto* odd = even + length;
    for (Index n = 0; n < size; ++n) odd[n] = even[n] * twist[n];
    for (Index n = size; n < length; ++n) even[n] = odd[n] = simd::Complexes<Lanes>{};
  });
}

void LineTransform::join_halves(float* line) const {
  if (!padded_) return;
  simd::dispatch([&, size = size_, length = length_, twist = twist_.data()]<int Lanes>() {
    auto* even = reinterpret_cast<simd::Complexes<Lanes>*>(line);
    for (Index n = 0; n < size; ++n) even[n] += times_conj(even[length + n], twist[n]);
  });
}

void LineTransform::forward(float* line) const {
  split_halves(line);
  for (Index half = entries() / length_ - 1; half >= 0; --half) {
    for (const Stage& stage : stages_) run_stage<-1>(stage, length_, line + half * half_floats());
  }
}

void LineTransform::inverse(float* line) const {
  for (Index half = 0; half < entries() / length_; ++half) {
    std::for_each(stages_.rbegin(), stages_.rend(),
                  [&](const Stage& stage) { run_stage<1>(stage, length_, line + half * half_floats()); });
  }
  join_halves(line);
}

void LineTransform::convolve(float* line, const float* kernel) const {
  split_halves(line);
  for (Index half = 0; half < entries() / length_; ++half) {
    float* entries = line + half * half_floats();
    std::for_each(stages_.begin(), stages_.end() - 1,
                  [&](const Stage& stage) { run_stage<-1>(stage, length_, entries); });
    run_turning_stage(stages_.back(), length_, entries, kernel + half * half_floats() / 2);
    std::for_each(stages_.rbegin() + 1, stages_.rend(),
                  [&](const Stage& stage) { run_stage<1>(stage, length_, entries); });
  }
  join_halves(line);
}

}  // namespace mrirecon
