#include "recon/operators/pooled_density.hpp"

#include <algorithm>

#include "primitives/core/for_each.hpp"
#include "recon/operators/basis_bodies.hpp"
#include "recon/operators/density.hpp"

namespace mrirecon {
namespace {

/// Curves P for which |B[s] B[t]^H|^2 is the real part of P[s] P[t]^H. They hold the real numbers of the matrix
/// B[t]^H B[t], two in each.
Curves products_of(const Curves& basis) {
  const Index frames = basis.frames;
  const bool is_real = std::ranges::all_of(basis.values, [](Complex value) { return value.im == 0; });
  Curves products{frames, {}};
  Index parts = 0;
  const auto append = [&](Index k, Index l, float Complex::*part) {
    products.values.resize((parts / 2 + 1) * frames, {0, 0});
    for (Index t = 0; t < frames; ++t) {
      const Complex product = times_conj(basis.values[k * frames + t], basis.values[l * frames + t]);
      Complex& pair = products.values[parts / 2 * frames + t];
      (parts % 2 == 0 ? pair.re : pair.im) = product.*part * (k == l ? 1 : std::numbers::sqrt2_v<float>);
    }
    ++parts;
  };
  for (Index k = 0; k < basis.count(); ++k) {
    for (Index l = 0; l <= k; ++l) {
      append(k, l, &Complex::re);
      if (l < k && !is_real) append(k, l, &Complex::im);
    }
  }
  return products;
}

/// |B[t]|^2 for each contrast.
std::vector<float> powers_of(const Curves& basis) {
  std::vector<float> powers(basis.frames);
  for (Index i = 0; i < std::ssize(basis.values); ++i) powers[i % basis.frames] += power(basis.values[i]);
  return powers;
}

}  // namespace

Buffer<float> pooled_density_weights(Device& device, const Sampling& sampling, const Curves& basis) {
  const auto refine = [&](const LocalDensity& local, Buffer<Complex>& weights) {
    const Index size = sampling.size();
    const Index copies = weights.size() / size;
    const Curves products = products_of(basis);
    const Buffer<Complex> values = to_device(device, products.values);
    const Buffer<float> powers = to_device(device, powers_of(basis));
    const Buffer<std::uint16_t> contrasts = to_device(device, sampling.contrasts);
    const subspace::Table table{values.data(), products.frames, products.count(), contrasts.data()};
    Buffer<Complex> weighted(device, weights.size());
    Buffer<float> density(device, weights.size());
    density.zero();
    for (Index curve = 0; curve < products.count(); ++curve) {
      for_each(device, size, copies, subspace::WeighByCurve{table, curve, weights.data(), weighted.data()});
      local.smooth(weighted.data(), weighted.data());
      for_each(device, size, copies, subspace::AddAlongCurve{table, curve, weighted.data(), density.data()});
    }
    for_each(device, size, copies,
             subspace::LowerWeights{contrasts.data(), powers.data(), density.data(), local.uniform, weights.data()});
  };
  return density_weights(device, sampling.shape, sampling.trajectory(), refine);
}

Footprint pooled_density_footprint(Device& device, const Sampling& sampling, const Curves& basis) {
  const Curves products = products_of(basis);
  const Footprint tables =
      held<Complex>(std::ssize(products.values)) + held<float>(basis.frames) + held<std::uint16_t>(sampling.size());
  return density_footprint(device, sampling.shape, sampling.size(), {products.count(), tables, sizeof(float)});
}

std::vector<float> shares_of_copies(const Sampling& sampling, const Curves* basis) {
  const std::vector<std::int32_t>& lines = sampling.cartesian()->lines;
  const Curves products = basis != nullptr ? products_of(*basis) : Curves{1, {}};
  const std::vector<float> powers = basis != nullptr ? powers_of(*basis) : std::vector<float>();
  const auto contrast_of = [&](Index copy) { return sampling.contrasts[copy * sampling.shape.x]; };
  std::vector<float> shares(lines.size());
  for (Index first = 0, end = 0; first < std::ssize(lines); first = end) {
    end = std::ranges::upper_bound(lines, lines[first]) - lines.begin();
    std::fill(shares.begin() + first, shares.begin() + end, 1 / static_cast<float>(end - first));
    if (basis == nullptr) continue;
    std::vector<float> density(end - first);
    for (Index curve = 0; curve < products.count(); ++curve) {
      const Complex* values = products.values.data() + curve * products.frames;
      Complex sum{0, 0};
      for (Index copy = first; copy < end; ++copy) sum += values[contrast_of(copy)] * shares[copy];
      for (Index copy = first; copy < end; ++copy)
        density[copy - first] += times_conj(sum, values[contrast_of(copy)]).re;
    }
    for (Index copy = first; copy < end; ++copy)
      shares[copy] *= subspace::lowering(powers[contrast_of(copy)], density[copy - first]);
  }
  return shares;
}

}  // namespace mrirecon
