#include "recon/assembly/aliases.hpp"

#include <algorithm>
#include <cstring>

#include "recon/scan/lattice.hpp"

namespace mrirecon {

std::optional<Aliases> find_aliases(const Sampling& sampling) {
  const CartesianSampling* pattern = sampling.cartesian();
  if (pattern == nullptr || sampling.is_pooled() ||
      std::memchr(pattern->acquired.data(), 0, pattern->acquired.size()) != nullptr)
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

std::optional<Index> even_step(const Sampling& sampling) {
  const std::vector<Shape> lines = sampling.line_set().list();
  if (lines.size() < 2) return std::nullopt;
  const Index step = lines[1].y - lines[0].y;
  for (std::size_t i = 2; i < lines.size(); ++i) {
    if (lines[i].y - lines[i - 1].y != step) return std::nullopt;
  }
  return sampling.shape.y % step == 0 ? std::optional(step) : std::nullopt;
}

std::optional<std::vector<double>> slice_shifts(const Sampling& sampling, const SlicePhases& phases) {
  const std::optional<Index> step = even_step(sampling);
  if (!step) return std::nullopt;
  const std::vector<Shape> lines = sampling.line_set().list();
  std::vector<double> shifts;
  for (Index slice = 0; slice < phases.slices(); ++slice) {
    const auto turns = [&](Index line) {
      return phases.without_ghost(slice, lines[line].y) - phases.without_ghost(0, lines[line].y);
    };
    const double advance = std::remainder(turns(1) - turns(0), 1);
    for (Index line = 2; line < std::ssize(lines); ++line) {
      if (std::abs(std::remainder(turns(line) - turns(0) - advance * static_cast<double>(line), 1)) > 1e-4)
        return std::nullopt;
    }
    shifts.push_back(-advance * static_cast<double>(sampling.shape.y) / static_cast<double>(*step));
  }
  return shifts;
}

std::optional<Aliases> find_aliases(const Sampling& sampling, const SlicePhases& phases) {
  const std::optional<std::vector<double>> shifts = slice_shifts(sampling, phases);
  if (!shifts) return std::nullopt;
  const Shape& shape = sampling.shape;
  const Index directions = phases.ghosts.empty() ? 1 : 2;
  const Index step = directions * even_step(sampling).value();
  // A line of each direction.
  std::vector<Index> lines{0};
  for (Index line = 1; directions == 2 && line < sampling.size() / shape.x; ++line) {
    const bool runs_as_first = sampling.runs_backward(line) == sampling.runs_backward(0);
    if (runs_as_first != ((sampling.ky(line) - sampling.ky(0)) % step == 0)) return std::nullopt;
    if (!runs_as_first) lines = {0, line};
  }
  if (shape.y % step != 0) return std::nullopt;

  Aliases aliases{.is_exact = true, .slices = phases.slices(), .directions = directions};
  for (Index slice = 0; slice < phases.slices(); ++slice) {
    const Index shift = std::llround((*shifts)[slice]);
    if (std::abs((*shifts)[slice] - static_cast<double>(shift)) > 1e-4) return std::nullopt;
    for (Index fold = 0; fold < step; ++fold)
      aliases.shifts.push_back({0, (fold * shape.y / step - shift + shape.y) % shape.y, slice});
  }
  for (const Index line : lines) {
    const Index ky = sampling.ky(line);
    for (Index x = 0; x < (directions == 2 ? shape.x : 1); ++x) {
      for (const Shape& shift : aliases.shifts) {
        aliases.phases.push_back(phasor(static_cast<double>(ky * shift.y) / static_cast<double>(shape.y) -
                                        phases.of(shift.z, ky, sampling.runs_backward(line)).at(x - shape.x / 2)));
      }
    }
  }
  return aliases;
}

}  // namespace mrirecon
