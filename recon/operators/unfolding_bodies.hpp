#pragma once

#include "primitives/core/complex.hpp"
#include "primitives/core/site.hpp"

/// All of these run over (x, group of rows that fold together), and a Hermitian or triangular matrix for each such site
/// is stored as [entry][site], with its lower triangle row by row.
namespace mrirecon::unfolding {

MRIRECON_HD Index entry_of(Index row, Index column) { return row * (row + 1) / 2 + column; }

/// How a body reads and writes its site. The CPU has another, which takes the next few along x too.
struct OneSite {
  [[nodiscard]] static MRIRECON_HD Complex load(const Complex* from) { return *from; }
  static MRIRECON_HD void store(Complex* to, const Complex& value) { *to = value; }
};

struct Groups {
  /// [group][member]: the voxel at which each row begins.
  const std::int32_t* starts;
  Index members;
  Index sites;

  [[nodiscard]] MRIRECON_HD Index voxel(const Site& site, Index member) const {
    return starts[site.y * members + member] + site.x;
  }
  [[nodiscard]] MRIRECON_HD Index entries() const { return entry_of(members, 0); }
};

/// For each entry: adds the products of some channels' maps.
struct AddProducts {
  Groups groups;
  /// [entry]: its row and its column.
  const std::int32_t* places;
  /// [entry][x]: the factor of its products.
  const Complex* factors;
  Index width;
  const Complex* maps;
  Index channels;
  Complex* blocks;

  template <class Access = OneSite>
  MRIRECON_HD void operator()(const Site& site, const Access& at = {}) const {
    const Complex* row = maps + groups.voxel(site, places[2 * site.channel]);
    const Complex* column = maps + groups.voxel(site, places[2 * site.channel + 1]);
    const Index size = groups.members * groups.sites;
    auto sum = times_conj(at.load(column), at.load(row));
    for (Index c = 1; c < channels; ++c) sum += times_conj(at.load(column + c * size), at.load(row + c * size));
    at.store(blocks + site.element,
             at.load(blocks + site.element) + sum * at.load(factors + site.channel * width + site.x));
  }
};

/// For each frame: multiplies by the blocks.
struct Fold {
  Groups groups;
  const Complex* blocks;
  const Complex* in;
  Complex* out;

  template <class Access = OneSite>
  MRIRECON_HD void operator()(const Site& site, const Access& at = {}) const {
    const Index image = site.channel * groups.members * groups.sites;
    for (Index i = 0; i < groups.members; ++i) {
      decltype(at.load(in)) sum{};
      for (Index j = 0; j < groups.members; ++j) {
        const auto entry = at.load(blocks + (j <= i ? entry_of(i, j) : entry_of(j, i)) * groups.sites + site.voxel);
        sum += (j <= i ? entry : conj(entry)) * at.load(in + image + groups.voxel(site, j));
      }
      at.store(out + image + groups.voxel(site, i), sum);
    }
  }
};

/// For each frame: Cholesky's factor L of the blocks plus a diagonal, with the inverses of its own diagonal.
struct Factorise {
  Groups groups;
  const Complex* blocks;
  /// [voxel], or null.
  const float* diagonal;
  float diagonal_weight;
  /// [frame]
  const float* shifts;
  Complex* factors;

  MRIRECON_HD void operator()(const Site& site) const {
    Complex* own = factors + site.channel * groups.entries() * groups.sites + site.voxel;
    const auto at = [&](Index row, Index column) -> Complex& { return own[entry_of(row, column) * groups.sites]; };
    for (Index i = 0; i < groups.members; ++i) {
      for (Index j = 0; j <= i; ++j) {
        Complex sum = blocks[entry_of(i, j) * groups.sites + site.voxel];
        for (Index k = 0; k < j; ++k) sum -= times_conj(at(i, k), at(j, k));
        if (j < i) {
          at(i, j) = sum * at(j, j).re;
        } else {
          const float added =
              shifts[site.channel] + (diagonal != nullptr ? diagonal_weight * diagonal[groups.voxel(site, i)] : 0);
          // Voxels that the coils cannot tell apart would otherwise amplify rounding without bound.
          at(i, i) = {1 / sqrtf(fmaxf(sum.re + added, 1e-5F)), 0};
        }
      }
    }
  }
};

/// For each frame: multiplies by the inverse of L, or by that of its adjoint.
template <bool OfAdjoint>
struct Substitute {
  Groups groups;
  const Complex* factors;
  const Complex* in;
  Complex* out;

  template <class Access = OneSite>
  MRIRECON_HD void operator()(const Site& site, const Access& at = {}) const {
    const Complex* own = factors + site.channel * groups.entries() * groups.sites + site.voxel;
    const Index image = site.channel * groups.members * groups.sites;
    for (Index done = 0; done < groups.members; ++done) {
      const Index i = OfAdjoint ? groups.members - 1 - done : done;
      auto sum = at.load(in + image + groups.voxel(site, i));
      for (Index earlier = 0; earlier < done; ++earlier) {
        const Index j = OfAdjoint ? groups.members - 1 - earlier : earlier;
        const auto entry = at.load(own + (OfAdjoint ? entry_of(j, i) : entry_of(i, j)) * groups.sites);
        sum -= (OfAdjoint ? conj(entry) : entry) * at.load(out + image + groups.voxel(site, j));
      }
      const auto gain = at.load(own + entry_of(i, i) * groups.sites).re;
      at.store(out + image + groups.voxel(site, i), {sum.re * gain, sum.im * gain});
    }
  }
};

/// This one runs over (x, line) of each channel's samples.
struct WeighLines {
  const float* weights;
  const Complex* in;
  Complex* out;

  MRIRECON_HD void operator()(const Site& site) const { out[site.element] = in[site.element] * weights[site.y]; }
};

}  // namespace mrirecon::unfolding
