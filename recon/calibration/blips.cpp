#include "recon/calibration/blips.hpp"

#include <algorithm>
#include <numeric>

#include "recon/calibration/blip_misfit.hpp"
#include "recon/scan/shots.hpp"

namespace mrirecon {
namespace {

/// A way in which the slices may be shifted against each other.
struct Shifting {
  Index period;
  Index step;
  /// Its sign is that of the shift.
  double kz_step_per_mm;

  /// kz climbs from -`first` steps, and falls back after a period.
  [[nodiscard]] std::vector<double> turns_at(double z_mm, Index first) const {
    std::vector<double> turns(period);
    for (Index blip = 0; blip < period; ++blip)
      turns[blip] = -kz_step_per_mm * z_mm * static_cast<double>((blip + first) % period - first);
    return turns;
  }
};

struct BlipReading {
  SlicePhases phases;
  const char* origin;
  double misfit;
  double kz_step_per_mm;
};

/// Noise, and a contrast unlike the references', leave every reading a misfit. What is tried later must lower that to
/// this share: another shift, another origin, and free phases.
constexpr double better_shift = 0.9;
constexpr double better_origin = 0.995;
constexpr double better_phases = 0.98;

double misfit_of(const Eigen::MatrixXcd& form, std::span<const double> common_turns) {
  Eigen::VectorXcd undo(form.rows());
  for (Index i = 0; i < undo.size(); ++i) undo[i] = std::polar(1.0, -two_pi * common_turns[i]);
  return std::max(undo.dot(form.lazyProduct(undo)).real(), 1e-6);
}

/// Improves the phase of each blip in turn, and leaves that of the first at 0.
std::vector<double> refine(const Eigen::MatrixXcd& form, std::vector<double> turns) {
  for (Index round = 0; round < 200 * form.rows(); ++round) {
    const Index blip = round % form.rows();
    std::complex<double> pull = 0;
    for (Index other = 0; other < form.rows(); ++other) {
      if (other != blip) pull -= form(blip, other) * std::polar(1.0, -two_pi * turns[other]);
    }
    if (std::abs(pull) > 0) turns[blip] = -std::arg(pull) / two_pi;
  }
  for (Index blip = form.rows() - 1; blip >= 0; --blip) turns[blip] -= turns.front();
  return turns;
}

BlipReading best_reading(const BlipMisfit& misfit, const BlipDescription& stated, const Shifting& shifting) {
  const std::vector<double>& slices_mm = stated.slices_mm;
  const Index usual_first = shifting.period / 2;
  SlicePhases phases{shifting.step};
  for (const double z_mm : slices_mm) phases.blips.push_back(shifting.turns_at(z_mm - slices_mm.front(), usual_first));
  const Eigen::MatrixXcd form = misfit.quadratic_form(phases);

  std::vector<std::pair<const char*, double>> origins{{"isocentre", 0}, {"slice", stated.position_mm}};
  if (stated.wanted == BlipOrigin::slice || (stated.wanted == BlipOrigin::automatic && !stated.are_gradients))
    std::swap(origins[0], origins[1]);
  origins.emplace_back("middle of the group", std::midpoint(slices_mm.front(), slices_mm.back()));
  for (const double z_mm : slices_mm) origins.emplace_back("another slice of the group", z_mm);
  if (stated.wanted != BlipOrigin::automatic) origins.resize(1);

  BlipReading best{phases, "", INFINITY, shifting.kz_step_per_mm};
  std::vector<double> common;
  const auto consider = [&](const char* origin, const std::vector<double>& turns, double margin) {
    if (!(misfit_of(form, turns) < margin * best.misfit)) return;
    best.origin = origin;
    best.misfit = misfit_of(form, common = turns);
  };
  for (Index turn = 0; turn < shifting.period; ++turn) {
    for (const auto& origin : origins) {
      consider(origin.first,
               shifting.turns_at(slices_mm.front() - origin.second, (usual_first + turn) % shifting.period),
               better_origin);
    }
  }
  if (common.empty()) return best;
  if (stated.wanted == BlipOrigin::automatic) consider("fitted", refine(form, common), better_phases);
  for (std::vector<double>& own : best.phases.blips) std::ranges::transform(own, common, own.begin(), std::plus<>());
  return best;
}

std::vector<Shifting> shiftings_for(const BlipDescription& stated) {
  const Index count = std::ssize(stated.slices_mm);
  const double spacing_mm = (stated.slices_mm.back() - stated.slices_mm.front()) / static_cast<double>(count - 1);
  std::vector<Shifting> all;
  const Index longest = stated.period > 0 ? stated.period : std::max<Index>(count, 8);
  for (Index period = stated.period > 0 ? stated.period : 2; period <= longest; ++period) {
    double kz_step = 1 / (static_cast<double>(period) * spacing_mm);
    // Headers round their numbers, which is not to make the shift uneven.
    const double ratio = stated.kz_step_per_mm / kz_step;
    if (std::abs(std::abs(ratio) - 1) < 0.5 / static_cast<double>(period))
      kz_step *= std::abs(std::abs(ratio) - 1) < 2e-3 ? std::round(ratio) : ratio;
    for (const Index step : stated.steps) all.insert(all.end(), {{period, step, kz_step}, {period, step, -kz_step}});
  }
  return all;
}

/// The references must be free of the shift, or the slices would come out shifted and look right.
void refuse_unshifted(const BlipDescription& stated) {
  if (stated.period == 0) {
    throw Error(
        "the multiband scan states no CAIPI shift and shows none against its references, which may carry it "
        "themselves; if its slices are not shifted, give --caipi-shift 1");
  }
  throw Error(
      "the multiband scan shows no CAIPI shift against its references, though one is stated; references that carry "
      "the shift themselves are not supported, and if the slices are not shifted, give --caipi-shift 1");
}

}  // namespace

BlipDescription describe_blips(const ScanSource& source, const ScanLayout& layout, Index slice, const Readouts& image) {
  const Geometry& first = layout.slices[slice].geometry;
  BlipDescription stated{.position_mm = dot(to_vector(source.index[image.front()].position_mm), first.directions.z),
                         .period = layout.caipi_shift,
                         .kz_step_per_mm = source.header.encodings[layout.roles.encoding_space].kz_step_per_mm,
                         .are_gradients = layout.epi,
                         .wanted = layout.corrections.blip_origin};
  for (const Index member : layout.group_of(slice))
    stated.slices_mm.push_back(dot(layout.slices[member].geometry.centre_mm, first.directions.z));

  const auto step_of = [&](const Readouts& lines) {
    Index step = 0;
    for (const Index i : lines) {
      if (!source.index[i].has_any(Flag::calibration_only))
        step = std::gcd(step, source.index[i].counters.line - source.index[lines.front()].counters.line);
    }
    return std::max<Index>(step, 1);
  };
  stated.steps = {step_of(image)};
  const Index in_shot = layout.epi ? step_of(split_into_shots(source, image).front()) : stated.steps.front();
  if (in_shot != stated.steps.front()) stated.steps.push_back(in_shot);
  return stated;
}

SlicePhases fit_blips(const Frame& collapsed, std::span<const Frame> references, const BlipDescription& stated,
                      Journal& journal) {
  const BlipMisfit misfit(collapsed, references);
  BlipReading best{.misfit = INFINITY};
  for (const Shifting& shifting : shiftings_for(stated)) {
    BlipReading reading = best_reading(misfit, stated, shifting);
    if (reading.misfit < better_shift * best.misfit) best = std::move(reading);
  }
  if (stated.period != 1 && best_reading(misfit, stated, {1, 1, 0}).misfit < 0.5 * best.misfit)
    refuse_unshifted(stated);
  const double excess = best.misfit - misfit.noise_share();
  if (!(excess < 0.5) && stated.wanted == BlipOrigin::automatic) {
    throw Error(
        "the single-band references do not explain the multiband data under any known CAIPI scheme; check the "
        "positions and the factor, or give --caipi-shift and --blip-origin");
  }
  if (best.phases.blips.empty()) throw Error("the single-band references of the multiband scan are not finite");
  if (excess > 0.15) {
    journal.warn("blips", fmt::format("the single-band references leave {:.0f}% of the multiband data's power "
                                      "unexplained, so the slices may leak into each other",
                                      100 * excess));
  }
  const Index period = std::ssize(best.phases.blips.front());
  journal.note("caipi_shift", period);
  journal.note("caipi_direction", Index{best.kz_step_per_mm < 0 ? -1 : 1});
  journal.note("blip_origin", best.origin);
  journal.note_largest("blip_misfit", std::sqrt(best.misfit));
  std::string degrees;
  for (const double turns : best.phases.blips.front())
    degrees += fmt::format("{}{:.1f}", degrees.empty() ? "" : ", ", 360 * std::remainder(turns, 1) + 0.0);
  journal.note("blip_degrees", degrees);
  return best.phases;
}

}  // namespace mrirecon
