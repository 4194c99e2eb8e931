#include <algorithm>

#include "io/twix/header.hpp"
#include "recon/scan/geometry.hpp"
#include "recon/scan/roles.hpp"

namespace mrirecon::twix {
namespace {

/// The parameters are B xx, yy, zz, xy, xz and yz and the nominal b-value, each plus 16384. The diagonal is negated
/// where the gradient is negative.
std::optional<DiffusionWeighting> weighting_of(const IceParameters& parameters) {
  const auto value = [&](int i) { return static_cast<double>(parameters[i]) - 16384; };
  const double b_value = value(6);
  const Vector diagonal{std::abs(value(0)), std::abs(value(1)), std::abs(value(2))};
  // The imaging gradients add a little to the trace.
  if (b_value < 0 || std::abs(diagonal.x + diagonal.y + diagonal.z - b_value) > 0.2 * b_value + 50) return std::nullopt;
  const int strongest = diagonal.x >= std::max(diagonal.y, diagonal.z) ? 0 : diagonal.y >= diagonal.z ? 1 : 2;
  if (b_value == 0 || diagonal[strongest] == 0) return DiffusionWeighting{b_value, {}};

  // The direction is the matrix's principal axis. It is nearly of rank one, so a few powers of it find that.
  const Triple<Vector> rows{
      {diagonal.x, value(3), value(4)}, {value(3), diagonal.y, value(5)}, {value(4), value(5), diagonal.z}};
  Vector direction{};
  direction[strongest] = std::copysign(1, value(strongest));
  for (int i = 0; i < 8; ++i) {
    direction = {dot(rows.x, direction), dot(rows.y, direction), dot(rows.z, direction)};
    direction = step({}, 1 / distance(direction, {}), direction);
  }
  return DiffusionWeighting{b_value, direction};
}

/// Empty unless each value of the counter has one weighting. That of the first slice stands for the others, since the
/// imaging gradients make them differ slightly.
std::vector<DiffusionWeighting> table_along(const BlockIndex& index, std::uint16_t Counters::*counter) {
  std::vector<std::optional<DiffusionWeighting>> table;
  for (std::size_t i = 0; i < index.readouts.size(); ++i) {
    if (!is_imaging(index.readouts[i])) continue;
    const std::optional<DiffusionWeighting> own = weighting_of(index.ice_parameters[i]);
    if (!own) return {};
    const std::size_t entry = index.readouts[i].counters.*counter;
    table.resize(std::max(table.size(), entry + 1));
    const DiffusionWeighting first = table[entry].value_or(*own);
    if (first.b_value != own->b_value || distance(first.direction, own->direction) > 0.1) return {};
    table[entry] = first;
  }
  std::vector<DiffusionWeighting> filled(table.size());
  std::ranges::transform(table, filled.begin(), [](const auto& entry) { return entry.value_or(DiffusionWeighting{}); });
  return filled;
}

}  // namespace

bool describe_diffusion(const Protocol& protocol, const BlockIndex& index, ScanHeader& header) {
  const Yaps& yaps = protocol.yaps;
  constexpr double no_weighting = 1;
  if (yaps.number("sDiffusion.ulMode") <= no_weighting && yaps.number("sDiffusion.alBValue[0]") == 0 &&
      yaps.number("sDiffusion.alBValue[1]") == 0)
    return true;
  for (const auto& counter : {std::pair("repetition", &Counters::repetition),
                              {"set", &Counters::set},
                              {"contrast", &Counters::contrast},
                              {"phase", &Counters::phase},
                              {"average", &Counters::average}}) {
    header.diffusion = table_along(index, counter.second);
    header.diffusion_counter = counter.first;
    if (!header.diffusion.empty()) return true;
  }
  return false;
}

}  // namespace mrirecon::twix
