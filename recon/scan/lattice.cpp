#include "recon/scan/lattice.hpp"

namespace mrirecon {
namespace {

Index modulo(Index i, Index n) { return (i % n + n) % n; }

std::optional<Lattice> filled_translate(Lattice lattice, const LineSet& lines, const std::vector<Shape>& covered) {
  std::vector<Index> all(lattice.factor());
  std::vector<Index> lost(lattice.factor());
  for (const Shape& k : covered) {
    const Index translate = lattice.translate_at(k.y, k.z);
    ++all[translate];
    lost[translate] += lines.has(k.y, k.z) ? 0 : 1;
  }
  for (; lattice.translate < lattice.factor(); ++lattice.translate) {
    if (all[lattice.translate] >= 6 && 30 * lost[lattice.translate] <= all[lattice.translate]) return lattice;
  }
  return std::nullopt;
}

}  // namespace

Index Lattice::translate_at(Index ky, Index kz) const {
  const Index within = modulo(kz, step_z);
  return within * step_y + modulo(ky - (kz - within) / step_z * shift, step_y);
}

std::optional<Lattice> find_lattice(const LineSet& lines) {
  const std::vector<Shape> covered = lines.hull().list();
  if (std::ssize(covered) == lines.count()) return Lattice{};
  const bool volume = lines.grid().z > 1;
  for (Index factor = 1; factor <= (volume ? 16 : 8); ++factor) {
    for (Index step_z = 1; step_z <= (volume ? factor : 1); ++step_z) {
      for (Index shift = 0; factor % step_z == 0 && shift < (volume ? factor / step_z : 1); ++shift) {
        if (const auto lattice = filled_translate({factor / step_z, step_z, shift}, lines, covered)) return lattice;
      }
    }
  }
  return std::nullopt;
}

}  // namespace mrirecon
