#include "recon/assembly/epi_phases.hpp"

#include <algorithm>

#include "recon/assembly/frame.hpp"

namespace mrirecon {

std::vector<EpiPhases::TrainLine> EpiPhases::follow_train(const Readouts& readouts) const {
  std::vector<TrainLine> train;
  ReadoutBuffer buffer;
  for (const Index i : readouts) {
    const AcquisitionHeader& header = source_.index[i];
    const LinePlacement& placement = layout_.placement_of(header);
    Vector k{0, static_cast<double>(placement.ky(header.counters)), static_cast<double>(placement.kz(header.counters))};
    if (!layout_.cartesian) {
      k = layout_.position(source_.fetch(i, buffer), header.discard_pre + header.kept_samples() / 2);
      k = {0, k.y * static_cast<double>(layout_.solved.y), k.z * static_cast<double>(layout_.solved.z)};
    }
    train.push_back({k.y, k.z, shots_.navigators_of(i)});
  }

  // A shot ends where ky turns back, or its navigators or its partition change.
  const Index count = std::ssize(train);
  const auto blip = [&](Index r) { return train[r].ky - train[r - 1].ky; };
  for (Index first = 0, end = 1; first < count; first = end++) {
    while (end < count && blip(end) * blip(first + 1) > 0 && train[end].navigators == train[first].navigators &&
           std::abs(train[end].kz - train[first].kz) < 0.5)
      ++end;
    const double usual_blip = (train[end - 1].ky - train[first].ky) / static_cast<double>(end - 1 - first);
    for (Index r = first; r < end; ++r) {
      train[r].is_backward = shots_.is_backward(readouts[r], r - first);
      if (end - first > 1) train[r].lines_after_centre = train[r].ky / usual_blip;
    }
  }
  return train;
}

EpiPhases::Navigated EpiPhases::navigate(const Navigators& navigators) {
  FrameReader reader(source_, layout_, navigators.readouts);
  const EpiProfiles::Lines lines = profiles.read(reader, navigators.readouts);
  const Index last = std::ssize(navigators.readouts) - 1;
  std::array<std::vector<Complex>, 2> sums;
  for (std::vector<Complex>& sum : sums) sum.resize(lines.profile(0).size());
  for (Index i = 0; i <= last; ++i) {
    std::vector<Complex>& sum = sums[navigators.are_backward[i] ? 1 : 0];
    std::ranges::transform(sum, lines.profile(i), sum.begin(), std::plus<>());
  }
  Navigated found{fit_line_phase(profile_product(sums[0], sums[1], layout_.solved.x))};
  if (navigators.are_backward.front() == navigators.are_backward.back()) {
    found.advance = profile_product(lines.profile(last), lines.profile(0), layout_.solved.x);
    found.lines_apart = last;
  }
  found.sums = std::move(sums);
  return found;
}

std::vector<LinePhase> EpiPhases::ghosts_beside_common(std::span<const Readouts> references) {
  if (layout_.corrections.ghosts == Correction::none || !shots_.states_directions()) return {};
  const Index width = layout_.solved.x;
  std::vector<ProfileProduct> products;
  std::array<std::vector<Complex>, 2> all;
  for (const Readouts& reference : references) {
    const Navigators* navigators = shots_.navigators_of(reference.front());
    if (navigators == nullptr) return {};
    const Navigated own = navigate(*navigators);
    products.push_back(profile_product(own.sums[0], own.sums[1], width));
    for (int way = 0; way < 2; ++way) {
      all[way].resize(own.sums[way].size());
      std::ranges::transform(all[way], own.sums[way], all[way].begin(), std::plus<>());
    }
  }
  const LinePhase common = fit_line_phase(profile_product(all[0], all[1], width));
  std::vector<LinePhase> ghosts;
  double largest = 0;
  for (ProfileProduct& product : products) {
    for (Index x = 0; x < width; ++x) product[x] *= std::polar(1.0, -two_pi * common.at(signed_frequency(x, width)));
    LinePhase own = fit_line_phase(product);
    if (!is_significant(own, product)) own = {};
    double squares = 0;
    double total = 0;
    for (Index x = 0; x < width; ++x) {
      squares += std::abs(product[x]) * std::pow(own.at(signed_frequency(x, width)), 2);
      total += std::abs(product[x]);
    }
    if (total > 0) largest = std::max(largest, std::sqrt(squares / total));
    ghosts.push_back({layout_.conjugate ? own.offset : -own.offset, -own.slope});
  }
  // A difference of this many turns leaves a ghost of half a percent.
  if (largest < 0.0016) return {};
  journal_.note_largest("slice_ghost_degrees", 360 * largest);
  return ghosts;
}

double EpiPhases::drift_of(const Navigated& now, Index readout) {
  const Navigators& earliest = shots_.first_navigators(readout);
  if (!first_shots_.contains(&earliest)) first_shots_.emplace(&earliest, navigate(earliest));
  const Navigated& first = first_shots_.at(&earliest);
  if (now.lines_apart == 0 || now.lines_apart != first.lines_apart) return 0;
  // Taken voxel by voxel, the field's own variation cancels.
  ProfileProduct changes(now.advance.size());
  std::complex<double> sum = 0;
  for (std::size_t x = 0; x < changes.size(); ++x) {
    const std::complex<double> change = now.advance[x] * std::conj(first.advance[x]);
    if (std::abs(change) > 0) sum += changes[x] = change / std::sqrt(std::abs(change));
  }
  const double angle = std::arg(sum);
  double scatter = 0;
  for (const std::complex<double>& change : changes) scatter += std::pow((change * std::polar(1.0, -angle)).imag(), 2);
  const double deviation = std::sqrt(scatter) / std::abs(sum);
  if (!(std::abs(angle) > 4 * deviation + 1e-6 && deviation < 0.05)) return 0;
  return angle / two_pi / static_cast<double>(now.lines_apart);
}

std::optional<GhostCost> EpiPhases::cost_of(std::span<const TrainLine> train, const EpiProfiles::Lines& lines) const {
  const double central = std::ranges::min(train, {}, [](const TrainLine& line) { return std::abs(line.kz); }).kz;
  std::vector<GhostCost::Line> plane;
  for (Index r = 0; r < std::ssize(train); ++r) {
    if (std::abs(train[r].kz - central) < 0.5) plane.push_back({lines.profile(r), train[r].ky, train[r].is_backward});
  }
  const Index backward = std::ranges::count(plane, true, &GhostCost::Line::is_backward);
  if (backward == 0 || backward == std::ssize(plane)) return std::nullopt;
  return GhostCost(plane, layout_.solved.x);
}

std::vector<LinePhase> EpiPhases::of(FrameReader& reader, const Readouts& readouts, const EpiProfiles::Lines* lines) {
  const Corrections& wanted = layout_.corrections;
  const std::vector<TrainLine> train = follow_train(readouts);
  struct Shot {
    LinePhase ghost;
    double drift = 0;
  };
  std::map<const Navigators*, Shot> shots;
  for (Index r = 0; r < std::ssize(train); ++r) {
    const Navigators* navigators = train[r].navigators;
    if (!shots.emplace(navigators, Shot{}).second || navigators == nullptr) continue;
    const Navigated found = navigate(*navigators);
    if (wanted.ghosts == Correction::automatic) shots[navigators].ghost = found.ghost;
    if (wanted.drift == Correction::automatic) shots[navigators].drift = drift_of(found, readouts[r]);
  }

  if (wanted.ghosts == Correction::automatic && (shots.contains(nullptr) || !shots_.states_directions())) {
    const std::optional<GhostCost> cost =
        lines != nullptr ? cost_of(train, *lines) : cost_of(train, profiles.read(reader, readouts));
    if (cost && shots.contains(nullptr)) {
      shots[nullptr].ghost = cost->best();
      journal_.note("ghost_source", "image");
      if (cost->may_be_displaced(shots[nullptr].ghost)) {
        journal_.warn("ghost phase",
                      "the scan has no navigators and a large phase between the directions of EPI, so an image may lie "
                      "half a field of view off along the phase axis");
      }
    } else if (cost) {
      // The order does not tell whether the first line runs like the first navigator, but the image does.
      const LinePhase ghost = shots[train.front().navigators].ghost;
      if (cost->gain({-ghost.offset, -ghost.slope}) > cost->gain(ghost)) {
        for (auto& shot : shots) shot.second.ghost = {-shot.second.ghost.offset, -shot.second.ghost.slope};
      }
    }
  }

  std::vector<LinePhase> phases;
  for (const TrainLine& line : train) {
    const Shot& shot = shots[line.navigators];
    // A late echo tilts the two directions oppositely. Half of the offset would be ambiguous in sign.
    phases.push_back({(line.is_backward ? shot.ghost.offset : 0) - shot.drift * line.lines_after_centre,
                      shot.ghost.slope / (line.is_backward ? 2 : -2)});
  }
  const Shot& first = shots[train.front().navigators];
  if (wanted.ghosts == Correction::automatic) {
    if (train.front().navigators != nullptr) journal_.note("ghost_source", "navigators");
    journal_.note("ghost_shift_cycles", first.ghost.slope * static_cast<double>(layout_.solved.x));
    journal_.note("ghost_phase_degrees", 360 * first.ghost.offset);
  }
  if (first.drift != 0) journal_.note_largest("drift_degrees_per_line", 360 * std::abs(first.drift));
  return phases;
}

}  // namespace mrirecon
