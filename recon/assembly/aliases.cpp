#include "recon/assembly/aliases.hpp"

#include <algorithm>
#include <cstring>

#include "recon/scan/lattice.hpp"

namespace mrirecon {

std::optional<Aliases> find_aliases(const Sampling& sampling) {
  const CartesianSampling* pattern = sampling.cartesian();
  if (pattern == nullptr || std::memchr(pattern->acquired.data(), 0, pattern->acquired.size()) != nullptr)
    return std::nullopt;
  const Shape& shape = sampling.shape;
  const LineSet lines = sampling.line_set();
  const std::optional<Lattice> lattice = find_lattice(lines);
  if (!lattice || lattice->factor() == 1) return std::nullopt;
  std::vector<Shape> on_lattice = lines.list();
  std::erase_if(on_lattice, [&](const Shape& k) { return !lattice->has(k.y, k.z); });
  if (std::ssize(on_lattice) * lattice->factor() != shape.y * shape.z) return std::nullopt;

  // A shift folds if both of the lattice's steps, (step_y, 0) and (shift, step_z), turn it by whole cycles.
  Aliases aliases{.is_exact = on_lattice.size() == pattern->lines.size()};
  for (const Index line : pattern->lines) {
    aliases.is_on_lattice.push_back(
        lattice->has(signed_frequency(line % shape.y, shape.y), signed_frequency(line / shape.y, shape.z)));
  }
  for (Index a = 0; a < lattice->step_y; ++a) {
    for (Index b = 0; b < lattice->step_z; ++b) {
      const Index z = (b * lattice->step_y - a * lattice->shift) * shape.z;
      if (a * shape.y % lattice->step_y != 0 || z % lattice->factor() != 0) return std::nullopt;
      const Shape shift{0, a * shape.y / lattice->step_y, (z / lattice->factor() % shape.z + shape.z) % shape.z};
      const Shape& k = on_lattice.front();
      aliases.shifts.push_back(shift);
      aliases.phases.push_back(phasor(static_cast<double>(k.y * shift.y) / static_cast<double>(shape.y) +
                                      static_cast<double>(k.z * shift.z) / static_cast<double>(shape.z)));
    }
  }
  return aliases;
}

}  // namespace mrirecon
