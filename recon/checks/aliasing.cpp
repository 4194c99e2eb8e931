#include "recon/checks/aliasing.hpp"

#include <algorithm>

#include "recon/operators/density.hpp"
#include "recon/scan/lattice.hpp"
#include "recon/scan/shots.hpp"

namespace mrirecon {
namespace {

constexpr const char* topic = "aliasing";

/// Those of a stack of spokes or spirals, as one line each.
LineSet partitions_of(const ScanSource& source, const ScanLayout& layout, const Readouts& readouts) {
  LineSet partitions({1, 1, layout.solved.z});
  for (const Index i : readouts) partitions.add(0, layout.placement.kz(source.index[i].counters));
  return partitions;
}

double outer_acceleration(const LineSet& lines) {
  constexpr Index largest_centre = 64;
  const Box centre = lines.full_box(0, 0, largest_centre);
  const Index inner = centre.size.y * centre.size.z;
  return static_cast<double>(lines.hull().count() - inner) / static_cast<double>(lines.count() - inner);
}

/// Calls `visit` with the lines of each image of a Cartesian scan, or with the partitions of each image of a stack.
void visit_lines(const ScanSource& source, const ScanLayout& layout, const std::function<void(const LineSet&)>& visit) {
  const bool is_stack = !layout.cartesian && layout.trajectory_scale.z == 0 && layout.solved.z > 1;
  if (!layout.cartesian && !is_stack) return;
  for (const Slice& slice : layout.slices) {
    for (const auto& image : slice.images)
      visit(is_stack ? partitions_of(source, layout, image.second) : layout.lines_of(source, image.second));
  }
}

}  // namespace

Gaps find_gaps(const ScanSource& source, const ScanLayout& layout) {
  Gaps gaps{.skipped = layout.cartesian ? "lines" : "partitions"};
  visit_lines(source, layout, [&](const LineSet& lines) {
    gaps.net_acceleration = std::max(gaps.net_acceleration, static_cast<double>(lines.grid().y * lines.grid().z) /
                                                                static_cast<double>(std::max<Index>(lines.count(), 1)));
    if (!lines.has_gaps()) return;
    gaps.any = true;
    gaps.outer_acceleration = std::max(gaps.outer_acceleration, outer_acceleration(lines));
  });
  return gaps;
}

bool skips_regularly(const ScanSource& source, const ScanLayout& layout) {
  bool regular = true;
  visit_lines(source, layout,
              [&](const LineSet& lines) { regular = regular && (!lines.has_gaps() || find_lattice(lines)); });
  return regular;
}

void warn_of_zero_filling(const Gaps& gaps, std::string_view pipeline, Journal& journal) {
  if (!gaps.any) return;
  journal.warn(topic, fmt::format("the scan skips {} and the {} pipeline leaves them zero, so the image is aliased",
                                  gaps.skipped, pipeline));
}

void warn_of_acceleration(const Gaps& gaps, Index channels, Journal& journal) {
  if (!gaps.any) return;
  if (channels == 1) {
    return journal.warn(
        topic, fmt::format("the scan skips {}, which one channel cannot fill, so the image is aliased", gaps.skipped));
  }
  // Where the centre and the edges fall between the lines, a whole factor is missed by a little.
  if (gaps.outer_acceleration > static_cast<double>(channels) + 0.25) {
    journal.warn(topic,
                 fmt::format("{} channels cannot undo an acceleration of {:.1f}, so the image is aliased or noisy",
                             channels, gaps.outer_acceleration));
  }
}

void check_unfolding(const ScanSource& source, const ScanLayout& layout, const Gaps& gaps, Index channels,
                     Journal& journal) {
  const Index slices = layout.roles.multiband;
  const Index acceleration = std::llround(gaps.outer_acceleration) * slices;
  if (slices > 1 && acceleration > channels) {
    journal.warn(topic,
                 fmt::format("{} channels cannot undo a total acceleration of {}, so the image is aliased or noisy",
                             channels, acceleration));
  }
  for (const Slice& slice : layout.slices) {
    if (slice.with_shot_phases.empty()) continue;
    const Readouts shot = shots_kept_apart(source, layout, slice, *slice.with_shot_phases.begin(), false).front();
    const Index blip = shot.size() < 2
                           ? layout.solved.y
                           : std::abs(source.index[shot[1]].counters.line - source.index[shot[0]].counters.line);
    if (blip * slices <= channels) return;
    throw Error(
        "a shot alone is undersampled {} times, so {} channels cannot show its phase; --shot-phases none joins the "
        "shots "
        "as they are",
        blip * slices, channels);
  }
}

void warn_of_thin_trajectories(std::span<const std::shared_ptr<Fourier>> transforms, Index unfolding_channels,
                               Journal& journal) {
  // Gridded spokes of the phantom are about 4% wrong at this, and half of a spiral's interleaves cover 0.6.
  constexpr double enough = 0.9;
  Fourier* last = nullptr;
  for (const auto& fourier : transforms) {
    if (fourier->sampling().cartesian() != nullptr || journal.warnings.contains(topic)) return;
    if (std::exchange(last, fourier.get()) == fourier.get()) continue;
    const double covered = inner_coverage(fourier->sampling(), fourier->weights());
    if (covered * static_cast<double>(unfolding_channels) >= enough) continue;
    journal.warn(topic, fmt::format("the trajectory covers only {:.0f}% of inner k-space, so the image is aliased or "
                                    "streaked; {}",
                                    100 * covered,
                                    unfolding_channels == 1
                                        ? "the sense pipeline fills the gaps if there are several channels"
                                        : fmt::format("{} channels cannot fill the gaps", unfolding_channels)));
  }
}

}  // namespace mrirecon
