#include "io/images/diffusion_table.hpp"

#include <fmt/format.h>

namespace mrirecon {

std::vector<DiffusionWeighting> diffusion_by_frame(const ScanHeader& header, const Series& series, Journal& journal) {
  if (header.diffusion.empty() || series.fits_contrasts) return {};
  std::vector<DiffusionWeighting> table;
  for (const FrameKey& frame : series.frames) {
    if (const std::optional<DiffusionWeighting> entry = weighting_of(header, frame)) {
      table.push_back(*entry);
      continue;
    }
    journal.warn("diffusion",
                 "the header's diffusion table is not written, since its diffusionDimension names no counter, it has "
                 "fewer entries than the scan has images, or an entry lacks its b-value or direction");
    return {};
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
