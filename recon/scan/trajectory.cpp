#include "recon/scan/trajectory.hpp"

#include <algorithm>

#include "primitives/core/error.hpp"

namespace mrirecon {
namespace {

double encoded_voxel_mm(const Grid& grid, int axis) {
  return grid.encoded_fov_mm[axis] / static_cast<double>(grid.encoded[axis]);
}

/// From these units to cycles per voxel of the encoded matrix.
double to_encoded(TrajectoryUnits units, const Grid& grid, int axis) {
  const double voxel_mm = encoded_voxel_mm(grid, axis);
  switch (units) {
    case TrajectoryUnits::cycles_per_finest_voxel:
      return voxel_mm / std::min({encoded_voxel_mm(grid, 0), encoded_voxel_mm(grid, 1),
                                  encoded_voxel_mm(grid, grid.encoded.z > 1 ? 2 : 0)});
    case TrajectoryUnits::cycles_per_fov:
      return 1 / static_cast<double>(grid.encoded[axis]);
    case TrajectoryUnits::cycles_per_recon_fov:
      return voxel_mm / (grid.voxel_mm[axis] * static_cast<double>(grid.image[axis]));
    case TrajectoryUnits::per_metre:
      return voxel_mm / 1000;
    case TrajectoryUnits::radians_per_metre:
      return voxel_mm / 1000 / two_pi;
    case TrajectoryUnits::radians_per_voxel:
      return 1 / two_pi;
    default:
      return 1;
  }
}

/// One way to read the coordinates, and how far they then reach: 1 is the edge of the encoded matrix.
struct Candidate {
  TrajectoryUnits units;
  double reach;

  [[nodiscard]] double misfit() const { return std::abs(std::log(reach)); }
};

/// Within this factor of the edge a reading is plausible, and within the second it is beyond doubt.
const double plausible = std::log(1.45);
const double certain = std::log(1.1);

/// The units in which the coordinates come nearest to the edge of the encoded matrix.
template <class Reach>
Candidate infer_units(const Grid& grid, const Reach& reach_in) {
  std::vector<Candidate> candidates;
  for (const auto& entry : names(TrajectoryUnits{})) {
    const TrajectoryUnits units = entry.second;
    const bool metric = units == TrajectoryUnits::per_metre || units == TrajectoryUnits::radians_per_metre;
    if (units != TrajectoryUnits::automatic && units != TrajectoryUnits::cycles_per_finest_voxel &&
        (grid.fov_known || !metric))
      candidates.push_back({units, reach_in(units)});
  }
  std::ranges::stable_sort(candidates, {}, &Candidate::misfit);
  const Candidate best = candidates.front();
  if (!(best.misfit() < plausible)) {
    throw Error(
        "the trajectory's units cannot be told: in the nearest, {}, it reaches {:.3g} times the edge of the "
        "encoded matrix; state them with --trajectory-units",
        name_of(best.units), best.reach);
  }
  for (const Candidate& other : candidates) {
    if (std::abs(other.reach / best.reach - 1) > 0.005 && other.misfit() < 2 * best.misfit() + 0.02 &&
        other.misfit() < plausible) {
      throw Error("the trajectory could be in {} or in {}; choose with --trajectory-units", name_of(best.units),
                  name_of(other.units));
    }
  }
  return best;
}

}  // namespace

TrajectorySurvey::TrajectorySurvey(ScanSource& source, const Readouts& imaging)
    : stored_columns_(source.index[imaging.front()].trajectory_columns) {
  for (const Index i : imaging) stored_columns_ = std::min<Index>(stored_columns_, source.index[i].trajectory_columns);
  if (stored_columns_ >= 2)
    source.read(spread_over(imaging, 384), [this](const Acquisition& readout) { add(readout); });
}

void TrajectorySurvey::add(const Acquisition& acquisition) {
  const AcquisitionHeader& header = acquisition.header;
  const Index columns = header.trajectory_columns;
  const auto kept = acquisition.trajectory.subspan(header.discard_pre * columns, header.kept_samples() * columns);
  for (Index first = 0; first < std::ssize(kept); first += columns) {
    for (int axis = 0; axis < std::min<Index>(stored_columns_, 3); ++axis) {
      lowest_[axis] = std::min<double>(lowest_[axis], kept[first + axis]);
      highest_[axis] = std::max<double>(highest_[axis], kept[first + axis]);
    }
    sideways_ = std::max<double>(sideways_, std::abs(kept[first + 1] - kept[1]));
  }
  steps_.y.emplace_back(header.counters.line, kept[1]);
  if (stored_columns_ > 2) steps_.z.emplace_back(header.counters.partition, kept[2]);
  runs_up_ = runs_up_ || kept[kept.size() - columns] > kept[0];
  runs_down_ = runs_down_ || kept[kept.size() - columns] < kept[0];
  if (header.has_any(Flag::reversed)) return;
  rising_ = rising_ || kept[kept.size() - columns] > kept[0];
  falling_ = falling_ || kept[kept.size() - columns] < kept[0];
}

bool TrajectorySurvey::follows_counters(int axis) const {
  const auto& steps = steps_[axis];
  // Only a signed column is a coordinate that could contradict them.
  if (steps.empty() || !(lowest_[axis] < -1e-3 * reach_in_plane() && highest_[axis] > lowest_[axis])) return true;
  const auto ends = std::ranges::minmax(steps);
  const double slope = (ends.max.second - ends.min.second) / (ends.max.first - ends.min.first);
  return slope > 0 && std::isfinite(slope) && std::ranges::all_of(steps, [&](const auto& step) {
           return std::abs((step.second - ends.min.second) / slope - (step.first - ends.min.first)) < 0.5;
         });
}

bool TrajectorySurvey::third_column_is_kz(const EncodingSpace& space, Journal& journal) const {
  if (stored_columns_ < 3) return false;
  const bool varies = highest_.z - lowest_.z > 1e-4 * reach_in_plane();
  const bool is_kz = varies && lowest_.z < 0 && space.encoded.matrix.z > 1;
  if (varies && lowest_.z < 0 && !is_kz && reach(2) > 0.05 * reach_in_plane()) {
    throw Error(
        "the trajectory's third column looks like kz, but the encoded matrix has one partition; correct the header, or "
        "give --trajectory-columns xy to ignore that column");
  }
  journal.note("trajectory_third_column", is_kz    ? "kz"
                                          : varies ? "not a coordinate, such as a density weight; ignored"
                                                   : "constant; ignored");
  return is_kz;
}

TrajectoryColumns TrajectorySurvey::columns(const EncodingSpace& space, const ReadingOptions& options,
                                            Journal& journal) const {
  const TrajectoryColumns forced = options.trajectory_columns;
  if (forced != TrajectoryColumns::automatic) {
    const Index needed = forced == TrajectoryColumns::kx_ky_kz ? 3 : forced == TrajectoryColumns::kx_ky ? 2 : 0;
    if (stored_columns_ < needed) {
      throw Error("--trajectory-columns {} needs {} columns, but the scan stores {}", name_of(forced), needed,
                  stored_columns_);
    }
    return forced;
  }
  if (stored_columns_ < 2 || (reach(0) == 0 && reach(1) == 0)) {
    if (space.is_round()) {
      throw Error(
          "the scan is {} but its readouts carry no trajectory; add the k-space coordinates when converting it, or "
          "give --sequence if Pulseq made it",
          space.trajectory);
    }
    if (space.trajectory != "cartesian" && space.trajectory != "epi") {
      journal.warn("trajectory",
                   "the scan is not declared Cartesian but carries no trajectory, so its lines are placed "
                   "by their counters; if Pulseq made it, give --sequence");
    }
    return TrajectoryColumns::none;
  }
  // A Cartesian scan's counters are surer than its stored trajectory, unless that shows the header to be wrong.
  const bool straight =
      sideways_ <= 0.01 * reach(0) && !(rising_ && falling_) && follows_counters(1) && follows_counters(2);
  if (space.trajectory == "cartesian" && straight) return TrajectoryColumns::none;
  if (space.trajectory == "cartesian") {
    journal.warn("trajectory",
                 "the scan is declared Cartesian, but its stored trajectory contradicts its counters and is used "
                 "instead; --trajectory-columns none does the opposite");
  }
  return third_column_is_kz(space, journal) ? TrajectoryColumns::kx_ky_kz : TrajectoryColumns::kx_ky;
}

Triple<double> TrajectorySurvey::scale(const Grid& grid, TrajectoryColumns columns, TrajectoryUnits given, bool round,
                                       bool shares_scale, Journal& journal) const {
  const auto reach_along = [&](TrajectoryUnits units, int axis) {
    return 2 * reach(axis) * to_encoded(units, grid, axis);
  };
  const auto in_plane = [&](TrajectoryUnits units) { return std::max(reach_along(units, 0), reach_along(units, 1)); };
  if (!std::isfinite(reach(0) + reach(1))) throw Error("the trajectory holds coordinates that are not finite");
  const bool inferred = given == TrajectoryUnits::automatic;
  const bool has_kz = columns == TrajectoryColumns::kx_ky_kz && grid.encoded.z > 1;
  const auto worst_misfit = [&](TrajectoryUnits units) {
    double worst = 0;
    for (int axis = 0; axis < (has_kz ? 3 : 2); ++axis)
      worst = std::max(worst, Candidate{units, reach_along(units, axis)}.misfit());
    return worst;
  };
  // With oblong voxels, one scale for all axes shows in that it takes each of them to its own edge.
  constexpr TrajectoryUnits shared = TrajectoryUnits::cycles_per_finest_voxel;
  if (inferred &&
      (shares_scale ? worst_misfit(shared) < plausible
                    : worst_misfit(shared) < std::min(certain, worst_misfit(TrajectoryUnits::cycles_per_voxel) - 0.04)))
    given = shared;
  Candidate chosen =
      given == TrajectoryUnits::automatic ? infer_units(grid, in_plane) : Candidate{given, in_plane(given)};
  // Readout oversampling in the header, but the same numbers on both axes: cycles of the unoversampled field of view.
  if (inferred && chosen.units == TrajectoryUnits::cycles_per_fov) {
    const auto imbalance = [&](TrajectoryUnits units) {
      return std::abs(std::log(reach_along(units, 0) / reach_along(units, 1)));
    };
    const Candidate other{TrajectoryUnits::cycles_per_recon_fov, in_plane(TrajectoryUnits::cycles_per_recon_fov)};
    if (other.misfit() < plausible && imbalance(other.units) + certain < imbalance(chosen.units)) chosen = other;
  }
  journal.note("trajectory_units", name_of(chosen.units));
  journal.note("trajectory_units_inferred", inferred);
  journal.note("trajectory_reach", chosen.reach);
  if (chosen.misfit() > certain) {
    journal.warn("trajectory units",
                 fmt::format("read in {}, the trajectory reaches {:.3g} times the edge of the encoded matrix; if the "
                             "image has the wrong size, set --trajectory-units",
                             name_of(chosen.units), chosen.reach));
  }

  Triple<TrajectoryUnits> units{chosen.units, chosen.units, chosen.units};
  // Stacks are often written with kz in other units than the plane.
  if (has_kz && inferred && Candidate{units.z, reach_along(units.z, 2)}.misfit() > std::log(2.1)) {
    units.z = infer_units(grid, [&](TrajectoryUnits each) { return reach_along(each, 2); }).units;
    journal.warn("kz units", fmt::format("kz is read in {}, unlike kx and ky", name_of(units.z)));
  }
  Triple<double> factors{};
  for (int axis = 0; axis < (has_kz ? 3 : 2); ++axis) {
    factors[axis] = to_encoded(units[axis], grid, axis) * static_cast<double>(grid.encoded[axis]) /
                    static_cast<double>(grid.transform[axis]);
  }
  // Radial phase encoding stores no kx, since its readouts are Cartesian.
  if (reach(0) == 0 && sideways_ == 0) {
    journal.note("trajectory_first_column", "zero; the sample's number gives kx");
    factors.x = 0;
  }
  // Some radial headers give the number of spokes as the encoded y. A round trajectory then comes out oval.
  const auto resolution = [&](int axis) {
    return static_cast<double>(grid.encoded[axis]) / static_cast<double>(grid.transform[axis]);
  };
  if (round && std::abs(reach(0) / reach(1) - 1) < 0.05 && std::abs(resolution(0) - 1) < 0.02 &&
      std::abs(resolution(1) - 1) > 0.1) {
    const double like_x = factors.x * grid.voxel_mm.y / grid.voxel_mm.x;
    if (std::abs(factors.y / like_x - 1) > 0.05)
      journal.warn("oval", "the encoded matrix would make the round trajectory oval, so ky is scaled like kx");
    factors.y = like_x;
  }
  return factors;
}

}  // namespace mrirecon
