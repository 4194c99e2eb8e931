#include "recon/assembly/profile_map.hpp"

#include <Eigen/Cholesky>
#include <algorithm>

#include "primitives/core/simd.hpp"
#include "recon/assembly/frame.hpp"
#include "recon/scan/limits.hpp"

namespace mrirecon {
namespace {

/// The pairs of voxels that fill the widest vector.
constexpr Index block_pairs = 16;
/// The sums of this many channels stay in the registers of the widest vectors.
constexpr Index most_tile_channels = 4;

/// The profile is solved for as far out as the widest step resolves, so that nothing out there folds in.
Index solved_width(std::span<const double> k, Index width) {
  double step = 1 / static_cast<double>(std::min(std::max(8 * width, std::ssize(k)), limits::epi_samples));
  for (std::size_t i = 1; i < k.size(); ++i) step = std::max(step, std::abs(k[i] - k[i - 1]));
  return std::max(width, static_cast<Index>(1 / step + 1e-6));
}

/// Pair m lies at u = +-(m + first_u), and its voxels are c +- i s for the coefficients c of 2 cos(2 pi (k - k0) u) and
/// s of the sine. This gives [sample][c, s of each pair] for the innermost `wanted` pairs.
Eigen::MatrixXd fit_pairs(std::span<const double> k, double k0, double first_u, Index pairs, Index wanted) {
  // Columns of these sizes make the change from voxels to coefficients unitary, so that the loading acts on the voxels.
  const auto size_of = [&](Index pair) { return pair == 0 && first_u == 0 ? 1 : std::numbers::sqrt2; };
  Eigen::MatrixXd waves = Eigen::MatrixXd::Zero(std::ssize(k), 2 * pairs);
  double inside = 0;
  for (Index i = 0; i < std::ssize(k); ++i) {
    if (std::abs(k[i]) > 0.5 + 1e-9) continue;
    ++inside;
    for (Index pair = 0; pair < pairs; ++pair) {
      const double angle = two_pi * (k[i] - k0) * (static_cast<double>(pair) + first_u);
      waves(i, 2 * pair) = size_of(pair) * std::cos(angle);
      waves(i, 2 * pair + 1) = size_of(pair) * std::sin(angle);
    }
  }
  Eigen::MatrixXd gram = waves.transpose() * waves;
  // The loading leaves at zero what the samples do not reach.
  gram.diagonal().array() += 1e-3 * std::max(inside, 1.0);
  Eigen::MatrixXd inverse = Eigen::MatrixXd::Zero(2 * pairs, 2 * wanted);
  for (Index column = 0; column < 2 * wanted; ++column) inverse(column, column) = 1 / size_of(column / 2);
  Eigen::LLT<Eigen::MatrixXd>(gram).solveInPlace(inverse);
  return waves * inverse;
}

/// The same fit for the sums of opposite samples, and then their differences.
Eigen::MatrixXd fold_rows(const Eigen::MatrixXd& fit) {
  const Index half = ceil_div(fit.rows(), 2);
  Eigen::MatrixXd folded(2 * half, fit.cols());
  for (Index i = 0; i < half; ++i) {
    const Index opposite = fit.rows() - 1 - i;
    folded.row(i) = (fit.row(i) + fit.row(opposite)) / (i == opposite ? 4.0 : 2.0);
    folded.row(half + i) = (fit.row(i) - fit.row(opposite)) / 2;
  }
  return folded;
}

/// Whether the cosines take nothing of the differences, nor the sines of the sums, that single precision would show.
bool is_symmetric(const Eigen::MatrixXd& folded) {
  const Index half = folded.rows() / 2;
  double crossed = 0;
  for (Index column = 0; column < folded.cols(); ++column)
    crossed += folded.col(column).segment(column % 2 == 0 ? half : 0, half).squaredNorm();
  return crossed <= 1e-16 * folded.squaredNorm();
}

template <int Lanes>
simd::Complexes<Lanes> reversed_lanes(const simd::Complexes<Lanes>& values) {
  return [&]<int... I>(std::integer_sequence<int, I...>) {
    return simd::Complexes<Lanes>{__builtin_shufflevector(values.re, values.re, (Lanes - 1 - I)...),
                                  __builtin_shufflevector(values.im, values.im, (Lanes - 1 - I)...)};
  }
  (std::make_integer_sequence<int, Lanes>{});
}

}  // namespace

ProfileMap::ProfileMap(const EpiSamples& samples, Index width, bool is_mirrored)
    : half_(ceil_div(std::ssize(samples.k), 2)) {
  const Index solved = solved_width(samples.k, width);
  // The middle of an even number of voxels lies between voxels -1 and 0.
  const Index gap = 1 - solved % 2;
  const double first_u = static_cast<double>(gap) / 2;
  std::vector<Index> voxels(width);
  for (Index x = 0; x < width; ++x)
    voxels[x] = signed_frequency(wrap(profile_voxel(x, width, is_mirrored), solved), solved);
  const auto pair_of = [&](Index voxel) { return voxel >= 0 ? voxel : -voxel - gap; };
  const Index wanted = pair_of(std::ranges::max(voxels, {}, pair_of)) + 1;
  const Index padded = ceil_div(wanted, block_pairs) * block_pairs;

  const double k0 = (samples.k.front() + samples.k.back()) / 2;
  for (std::size_t i = 0; i < samples.k.size(); ++i)
    sample_phases_.push_back(phasor(samples.turns[i] - samples.k[i] * first_u));
  for (Index pair = 0; pair < padded; ++pair)
    pair_phases_.push_back(phasor(k0 * (static_cast<double>(pair) + first_u)));

  const Eigen::MatrixXd fit = fit_pairs(samples.k, k0, first_u, ceil_div(solved, 2), wanted);
  for (const Index voxel : voxels) {
    places_.push_back(pair_of(voxel) + (voxel >= 0 ? 0 : padded));
    squared_norm_ += fit.middleCols(2 * pair_of(voxel), 2).squaredNorm();
  }
  const Eigen::MatrixXd folded = fold_rows(fit);
  terms_ = is_symmetric(folded) ? half_ : 2 * half_;
  weights_.resize(2 * padded * terms_);
  for (Index pair = 0; pair < wanted; ++pair) {
    float* to = weights_.data() + pair / block_pairs * 2 * block_pairs * terms_ + pair % block_pairs;
    for (Index term = 0; term < terms_; ++term, to += 2 * block_pairs) {
      to[0] = static_cast<float>(folded(term, 2 * pair));
      to[block_pairs] = static_cast<float>(folded(2 * half_ - terms_ + term, 2 * pair + 1));
    }
  }
}

template <int Lanes>
void ProfileMap::fold(const Complex* samples, Complex* folded) const {
  const Index count = std::ssize(sample_phases_);
  const Complex* phases = sample_phases_.data();
  const auto turned = [&](Index first) {
    return simd::load_split<Lanes>(samples + first) * simd::load_split<Lanes>(phases + first);
  };
  for (Index next = 0; half_ >= Lanes && next < half_; next += Lanes) {
    // The last vector overlaps the one before it.
    const Index i = std::min(next, half_ - Lanes);
    const simd::Complexes<Lanes> early = turned(i);
    const simd::Complexes<Lanes> late = reversed_lanes<Lanes>(turned(count - Lanes - i));
    simd::store_joined<Lanes>(folded + i, early + late);
    simd::store_joined<Lanes>(folded + half_ + i, early - late);
  }
  for (Index i = 0; half_ < Lanes && i < half_; ++i) {
    const Complex early = samples[i] * phases[i];
    const Complex late = samples[count - 1 - i] * phases[count - 1 - i];
    folded[i] = early + late;
    folded[half_ + i] = early - late;
  }
}

template <int Lanes, int Channels>
void ProfileMap::multiply(const Complex* folded, Complex* pairs) const {
  const Index padded = std::ssize(pair_phases_);
  const Index length = 2 * half_;
  for (Index pair = 0; pair < padded; pair += Lanes) {
    simd::Complexes<Lanes> cosines[Channels] = {};
    simd::Complexes<Lanes> sines[Channels] = {};
    const float* weights = weights_.data() + pair / block_pairs * 2 * block_pairs * terms_ + pair % block_pairs;
    for (Index term = 0; term < terms_; ++term, weights += 2 * block_pairs) {
      simd::Floats<Lanes> of_cosine;
      simd::Floats<Lanes> of_sine;
      simd::load<Lanes>(of_cosine, weights);
      simd::load<Lanes>(of_sine, weights + block_pairs);
#pragma GCC unroll 4
      for (int c = 0; c < Channels; ++c) {
        const Complex& first = folded[c * length + term];
        const Complex& second = folded[(c + 1) * length - terms_ + term];
        cosines[c] = {cosines[c].re + of_cosine * first.re, cosines[c].im + of_cosine * first.im};
        sines[c] = {sines[c].re + of_sine * second.re, sines[c].im + of_sine * second.im};
      }
    }
    const simd::Complexes<Lanes> phase = simd::load_split<Lanes>(pair_phases_.data() + pair);
#pragma GCC unroll 4
    for (int c = 0; c < Channels; ++c) {
      const simd::Complexes<Lanes> times_i{-sines[c].im, sines[c].re};
      simd::store_joined<Lanes>(pairs + 2 * c * padded + pair, (cosines[c] + times_i) * phase);
      simd::store_joined<Lanes>(pairs + (2 * c + 1) * padded + pair, times_conj(cosines[c] - times_i, phase));
    }
  }
}

void ProfileMap::apply(const Complex* samples, Index stride, Index channels, Complex* profiles,
                       std::vector<Complex>& scratch) const {
  const Index width = std::ssize(places_);
  const Index padded = std::ssize(pair_phases_);
  scratch.resize(2 * most_tile_channels * (half_ + padded));
  Complex* folded = scratch.data();
  Complex* pairs = folded + 2 * most_tile_channels * half_;
  simd::dispatch([&]<int Lanes>() {
    Index first = 0;
    const auto tiles_of = [&]<int Channels>() {
      for (; first + Channels <= channels; first += Channels) {
        for (Index c = 0; c < Channels; ++c) fold<Lanes>(samples + (first + c) * stride, folded + 2 * c * half_);
        multiply<Lanes, Channels>(folded, pairs);
        for (Index c = 0; c < Channels; ++c) {
          for (Index x = 0; x < width; ++x) profiles[(first + c) * width + x] = pairs[2 * c * padded + places_[x]];
        }
      }
    };
    tiles_of.template operator()<Lanes == 16 ? most_tile_channels : 3>();
    tiles_of.template operator()<1>();
  });
}

ProfileMaps::Entry* ProfileMaps::entry_for(const EpiSamples& samples, Index width, bool is_mirrored) {
  // Slices that differ in their offset each have maps of their own. Those past this many elements are not kept.
  constexpr Index most_elements = Index{1} << 23;
  const auto is_wanted = [&](const Entry& entry) {
    return entry.width == width && entry.is_mirrored == is_mirrored && entry.samples.k == samples.k &&
           entry.samples.turns == samples.turns;
  };
  const std::lock_guard lock(mutex_);
  if (const auto found = std::ranges::find_if(entries_, is_wanted); found != entries_.end()) return &*found;
  const Index elements = std::ssize(samples.k) * (width + 2 * block_pairs);
  if (elements_ + elements > most_elements) return nullptr;
  elements_ += elements;
  return &entries_.emplace_back(Entry{samples, width, is_mirrored});
}

std::shared_ptr<const ProfileMap> ProfileMaps::of(const EpiSamples& samples, Index width, bool is_mirrored) {
  const auto fit = [&] {
    ++fits_;
    return std::make_shared<const ProfileMap>(samples, width, is_mirrored);
  };
  Entry* entry = entry_for(samples, width, is_mirrored);
  if (entry == nullptr) return fit();
  const std::lock_guard lock(*entry->fitting);
  if (!entry->map) entry->map = fit();
  return entry->map;
}

}  // namespace mrirecon
