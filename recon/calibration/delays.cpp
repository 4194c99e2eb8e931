#include "recon/calibration/delays.hpp"

#include <algorithm>
#include <cfloat>

#include "primitives/core/parallel.hpp"
#include "recon/calibration/delay_fit.hpp"
#include "recon/calibration/late_start.hpp"

namespace mrirecon {
namespace {

struct SpokePool {
  Readouts readouts;
  /// Whether they point in all directions of space.
  bool is_ball;
};

/// Of readouts in many contrasts, enough from neighbouring ones, where the signal is strong and changes least.
Readouts in_steady_contrasts(ScanSource& source, Readouts all, Index wanted) {
  constexpr Index places = 8;
  const auto contrast = [&](Index i) { return source.index[i].counters.contrast; };
  std::ranges::stable_sort(all, {}, contrast);
  Readouts best;
  double best_score = -1;
  for (Index place = 0; place < places && !all.empty(); ++place) {
    const Index start = place * std::max<Index>(std::ssize(all) - wanted, 0) / (places - 1);
    const auto first = std::ranges::lower_bound(all, contrast(all[start]), {}, contrast);
    const Index last = first[std::min(wanted, all.end() - first) - 1];
    Readouts run(first, std::ranges::upper_bound(all, contrast(last), {}, contrast));
    std::ranges::sort(run);
    double least = INFINITY;
    double most = DBL_MIN;
    source.read(spread_over(run, 24), [&](const Acquisition& readout) {
      double energy = 0;
      for (const Complex value : readout.samples) energy += double{value.re} * value.re + double{value.im} * value.im;
      least = std::min(least, energy);
      most = std::max(most, energy);
    });
    const double score = least * std::pow(least / most, 2);
    if (score <= best_score) continue;
    best_score = score;
    best = std::move(run);
  }
  return best;
}

/// Readouts of a slice that pass through the centre of k-space if they are spokes.
SpokePool pool_spokes(ScanSource& source, const ScanLayout& layout, const Slice& slice, std::uint16_t last_repetition) {
  const auto partition = [&](Index i) { return source.index[i].counters.partition; };
  const Readouts& first_image = slice.images.begin()->second;
  const bool stack =
      std::ranges::any_of(first_image, [&](Index i) { return partition(i) != partition(first_image[0]); });
  // Frames of one contrast are pooled until there are enough, and the latest are nearest to the steady state.
  Readouts pool;
  std::optional<std::uint16_t> contrast;
  for (auto image = slice.images.rbegin(); image != slice.images.rend() && pool.size() < 12; ++image) {
    if (image->first.repetition > last_repetition || image->first.contrast != contrast.value_or(image->first.contrast))
      continue;
    contrast = image->first.contrast;
    std::ranges::copy_if(image->second, std::back_inserter(pool),
                         [&](Index i) { return !stack || layout.placement.kz(source.index[i].counters) == 0; });
  }
  std::ranges::sort(pool);
  const bool is_ball = layout.trajectory_scale.z != 0 && !stack;
  return {layout.pools_contrasts ? in_steady_contrasts(source, pool, is_ball ? 48 : 24) : pool, is_ball};
}

/// The centres of some spokes, in cycles per `fov_mm`. Nothing unless all are straight and cross the centre.
std::optional<SpokeCentres> spoke_centres(ScanSource& source, const ScanLayout& layout, const SpokePool& pool,
                                          double fov_mm) {
  const bool ball = pool.is_ball;
  const double reach = ball ? 1.6 : 2.6;

  SpokeCentres centres{layout.roles.channels};
  double lowest = UINT16_MAX;
  double highest = 0;
  for (const Index i : pool.readouts) {
    lowest = std::min<double>(lowest, source.index[i].counters.contrast);
    highest = std::max<double>(highest, source.index[i].counters.contrast);
  }
  bool straight = true;
  const auto add = [&](const Acquisition& readout) {
    const AcquisitionHeader& header = readout.header;
    const auto at = [&](Index i) {
      Vector k = layout.position(readout, i);
      for (int axis = 0; axis < 3; ++axis) k[axis] *= fov_mm / layout.grid.voxel_mm[axis];
      return k;
    };
    const Index end = header.samples - header.discard_post;
    const Vector first = at(header.discard_pre);
    const Vector span = step(at(end - 1), -1, first);
    const Vector along = step({}, 1 / distance(span, {}), span);
    straight = straight && dot(first, along) < -reach && dot(at(end - 1), along) > reach;
    double last = -INFINITY;
    for (Index i = header.discard_pre; straight && i < end; ++i) {
      const Vector k = at(i);
      const double radius = dot(k, along);
      straight = distance(k, step({}, radius, along)) < 0.51;
      if (std::abs(radius) > reach || radius < last + 0.4) continue;
      last = radius;
      centres.points.push_back(k);
      centres.directions.push_back(along);
      centres.stages.push_back((2 * header.counters.contrast - lowest - highest) / std::max(highest - lowest, 1.0));
      for (Index c = 0; c < header.channels; ++c) centres.samples.push_back(readout.samples[c * header.samples + i]);
    }
  };
  source.read(spread_over(pool.readouts, ball ? 72 : 24), add);
  if (!straight || centres.points.size() < 60) return std::nullopt;
  return centres;
}

}  // namespace

void correct_delays(ScanSource& source, ScanLayout& layout, std::span<const std::uint16_t> last_repetitions,
                    std::vector<SliceDelays>& known, Journal& journal) {
  if (layout.cartesian || layout.corrections.gradient_delays == Correction::none) return;
  const Grid& grid = layout.grid;
  const double fov_mm = std::max(grid.voxel_mm.x * static_cast<double>(grid.image.x),
                                 grid.voxel_mm.y * static_cast<double>(grid.image.y));
  std::vector<Index> unknown;
  for (Index s = 0; s < std::ssize(layout.slices); ++s) {
    if (std::ranges::count(known, layout.slices[s].counter, &SliceDelays::counter) == 0) unknown.push_back(s);
  }
  std::ranges::sort(unknown, {}, [&](Index s) { return layout.slices[s].images.begin()->second.back(); });

  std::vector<std::optional<GradientDelays>> fits(unknown.size());
  in_parallel<int>(std::ssize(unknown), [&](int /*scratch*/, Index i) {
    const SpokePool pool = pool_spokes(source, layout, layout.slices[unknown[i]], last_repetitions[unknown[i]]);
    if (const auto centres = spoke_centres(source, layout, pool, fov_mm)) {
      fits[i] = fit_delays(*centres);
      for (int axis = 0; fits[i] && axis < 3; ++axis) fits[i]->rows[axis] = step({}, 1 / fov_mm, fits[i]->rows[axis]);
    } else if (const auto late_samples = fit_late_start(source, layout, pool.readouts, fov_mm)) {
      fits[i] = GradientDelays{.late_samples = *late_samples};
    }
  });

  for (std::size_t i = 0; i < unknown.size(); ++i) {
    const Slice& slice = layout.slices[unknown[i]];
    std::optional<GradientDelays> delays = fits[i];
    if (delays && delays->late_samples != 0) {
      journal.note("gradient_delay_samples", delays->late_samples);
    } else if (delays) {
      const Triple<Vector>& rows = delays->rows;
      journal.note("gradient_delay_cycles", step({}, fov_mm, {rows.x.x, rows.y.y, rows.z.z}));
      journal.note("eddy_phase_radians", delays->phase);
    }
    for (auto earlier = known.rbegin(); !delays && earlier != known.rend(); ++earlier) {
      if (are_aligned(earlier->geometry, slice.geometry)) delays = earlier->delays;
    }
    known.push_back({slice.counter, slice.geometry, delays});
  }
  for (const SliceDelays& slice : known) {
    if (slice.delays) layout.delays[slice.counter] = *slice.delays;
  }
}

}  // namespace mrirecon
