#include "io/images/diffusion_table.hpp"

#include <fmt/format.h>

namespace mrirecon {

std::vector<DiffusionWeighting> diffusion_by_frame(const ScanHeader& header, const Series& series, Journal& journal) {
  if (header.diffusion.empty() || series.fits_contrasts) return {};
  const auto give_up = [&](const char* reason) {
    journal.warn("diffusion", fmt::format("the header's diffusion table is not written, since {}", reason));
    return std::vector<DiffusionWeighting>();
  };
  const std::map<std::string, std::uint16_t FrameKey::*> counters{{"contrast", &FrameKey::contrast},
                                                                  {"phase", &FrameKey::phase},
                                                                  {"repetition", &FrameKey::repetition},
                                                                  {"set", &FrameKey::set}};
  const auto counter = counters.find(header.diffusion_counter);
  if (counter == counters.end()) return give_up("its diffusionDimension is not contrast, phase, repetition or set");
  std::vector<DiffusionWeighting> table;
  for (const FrameKey& frame : series.frames) {
    if (frame.*counter->second >= header.diffusion.size())
      return give_up("it has fewer entries than the scan has images");
    const DiffusionWeighting& entry = table.emplace_back(header.diffusion[frame.*counter->second]);
    if (!(entry.b_value == 0 || (entry.b_value > 0 && std::isfinite(dot(entry.direction, entry.direction)))))
      return give_up("an entry lacks its b-value or direction");
  }
  return table;
}

std::string format_bval(std::span<const DiffusionWeighting> table) {
  std::vector<double> values(table.size());
  std::ranges::transform(table, values.begin(), &DiffusionWeighting::b_value);
  return fmt::format("{}\n", fmt::join(values, " "));
}

std::string format_bvec(std::span<const DiffusionWeighting> table, const Geometry& geometry) {
  // FSL gives directions along the array's axes, with the first negated where those are right-handed.
  const Triple<Vector>& axes = geometry.directions;
  const bool is_right_handed = dot(cross(axes.x, axes.y), axes.z) > 0;
  std::string text;
  for (int axis = 0; axis < 3; ++axis) {
    std::vector<double> row;
    for (const DiffusionWeighting& entry : table) {
      const double length = distance(entry.direction, {});
      const double cosine = entry.b_value > 0 && length > 0 ? dot(entry.direction, axes[axis]) / length : 0;
      row.push_back(axis == 0 && is_right_handed && cosine != 0 ? -cosine : cosine);
    }
    text += fmt::format("{:.7g}\n", fmt::join(row, " "));
  }
  return text;
}

}  // namespace mrirecon
