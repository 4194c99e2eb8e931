#include "io/pulseq/plan.hpp"

#include <algorithm>

#include "io/pulseq/fingerprinting.hpp"
#include "io/pulseq/times.hpp"
#include "primitives/core/error.hpp"
#include "recon/scan/limits.hpp"

namespace mrirecon::pulseq {
namespace {

Vector field_of_view_m(const Sequence& sequence, const ScanHeader& header, Warnings& warnings) {
  Vector fov_m = sequence.fov_m;
  const Vector stated_m = header.encodings.empty() ? Vector{} : step({}, 1e-3, header.encodings.front().recon.fov_mm);
  if (!(fov_m.x > 0 && fov_m.y > 0)) {
    warnings["fov"] = "the sequence defines no FOV, so that of the scan's header is used";
    // Without either, a usual one at least tells an image from a spectrum.
    fov_m = stated_m.x > 0 && stated_m.y > 0 ? stated_m : Vector{0.256, 0.256, 0};
    if (fov_m != stated_m)
      warnings["fov"] = "neither the sequence nor a scan defines the FOV, so it is taken as 256 mm";
  }
  if (!(fov_m.z > 0))
    fov_m.z = sequence.slice_thickness_m > 0 ? sequence.slice_thickness_m : stated_m.z > 0 ? stated_m.z : 1e-3;
  return fov_m;
}

/// Across a slice that is much thinner than the FOV, a gradient that is not quite rephased would pass for encoding. So
/// cycles are first counted over the slice's thickness, and over the FOV only if it is encoded within that.
std::vector<Path> trace_within_slice(const Playback& playback, const Vector& fov_m, double sign) {
  const auto first = std::ranges::find_if(playback.windows, holds_image);
  for (int axis = 0; axis < 3 && first != playback.windows.end(); ++axis) {
    const Excitation& excitation = playback.excitations[first->excitation];
    Vector thin_m = fov_m;
    thin_m[axis] = playback.pulse_of(excitation).shape->bandwidth_hz / std::abs(excitation.gradient[axis]);
    if (!(thin_m[axis] < 0.4 * fov_m[axis])) continue;
    std::vector<Path> paths = trace_paths(playback, step({}, sign, thin_m));
    const auto is_flat = [&](const Path& path) {
      return !holds_image(playback.windows[path.whole.window]) ||
             std::max(-path.lowest[axis], path.highest[axis]) < 0.25;
    };
    if (std::ranges::all_of(paths, is_flat)) return paths;
  }
  return trace_paths(playback, step({}, sign, fov_m));
}

void refuse_multiband(const Playback& playback, const Sampling& sampling, std::span<const Readout> readouts) {
  // Single-band references come first, so the last image tells.
  const auto last =
      std::find_if(readouts.rbegin(), readouts.rend(), [](const Readout& each) { return each.is_in_image(); });
  const Excitation& excitation = playback.excitations[playback.windows[last->window].excitation];
  const bool selects_slices = std::abs(excitation.gradient[sampling.axes.z]) > 0.5 * distance(excitation.gradient, {});
  if (playback.uses(Label::multiband) || (selects_slices && playback.is_multiband(excitation)))
    throw Error("the sequence excites several slices at once; simultaneous multi-slice is not supported for Pulseq");
}

/// The scanner goes by the labels, and the image here by the gradients.
void compare_labels(const Playback& playback, const Sampling& sampling, std::span<const Readout> readouts,
                    Warnings& warnings) {
  for (const auto& pair : {std::pair(Label::line, &Counters::line), {Label::partition, &Counters::partition}}) {
    if (!sampling.lattices[pair.first == Label::line ? 1 : 2] || !playback.uses(pair.first)) continue;
    std::optional<Index> difference;
    for (const Readout& readout : readouts) {
      if (!readout.is_in_image() || readout.has(Flag::calibration_only)) continue;
      const Index own = Index{playback.windows[readout.window].labels[pair.first]} - readout.counters.*pair.second;
      if (own != std::exchange(difference, own).value_or(own)) {
        warnings["labels"] =
            "the sequence's LIN or PAR labels disagree with its gradients, so the scanner's own image may be turned or "
            "mirrored; this one follows the gradients";
      }
    }
  }
}

/// Spokes and interleaves are counted through each partition of an image, and what is too long for MRD is cut up.
std::vector<Readout> fit_to_mrd(const std::vector<Readout>& whole, bool is_cartesian,
                                std::vector<double>& time_origins) {
  std::map<std::array<std::uint16_t, 7>, std::uint16_t> counts;
  std::vector<Readout> parts;
  std::vector<double> origins;
  for (std::size_t i = 0; i < whole.size(); ++i) {
    Readout part = whole[i];
    Counters& c = part.counters;
    if (!is_cartesian && part.is_in_image())
      c.line = counts[{c.partition, c.average, c.slice, c.contrast, c.phase, c.repetition, c.set}]++;
    const Index each = ceil_div(whole[i].count, ceil_div(whole[i].count, UINT16_MAX));
    for (const Index end = part.first + part.count; part.first < end; part.first += each) {
      part.count = std::min(each, end - part.first);
      parts.push_back(part);
      origins.push_back(time_origins[i]);
    }
  }
  if (std::ssize(parts) > limits::acquisitions)
    throw Error("the sequence is past the limit of {} readouts", limits::acquisitions);
  time_origins = std::move(origins);
  return parts;
}

CounterLimits limits_of(std::span<const Readout> readouts) {
  CounterLimits limits;
  Index repetition = 0;
  for (const Readout& readout : readouts) {
    if (!readout.is_in_image() || readout.has(Flag::calibration_only)) continue;
    const Counters& c = readout.counters;
    for (const auto& pair : {std::pair<Index*, Index>(&limits.line, c.line),
                             {&limits.partition, c.partition},
                             {&limits.average, c.average},
                             {&limits.slices, c.slice + 1},
                             {&limits.contrast, c.contrast},
                             {&limits.phase, c.phase},
                             {&repetition, c.repetition},
                             {&limits.set, c.set},
                             {&limits.segment, c.segment}})
      *pair.first = std::max(*pair.first, pair.second);
  }
  limits.repetition = repetition;
  return limits;
}

/// For a stack of slices the FOV's third entry may be the thickness or the whole stack.
double slice_thickness_m(const Playback& playback, const Sampling& sampling, std::span<const Readout> readouts) {
  if (playback.sequence.slice_thickness_m > 0 && playback.sequence.slice_thickness_m < 1)
    return playback.sequence.slice_thickness_m;
  std::map<std::uint16_t, double> by_slice;
  for (const Readout& readout : readouts) {
    if (readout.is_in_image())
      by_slice[readout.counters.slice] =
          playback.excitations[playback.windows[readout.window].excitation].offset_m[sampling.axes.z];
  }
  double thickness_m = sampling.fov_m.z;
  for (const auto& slice : by_slice) {
    const double apart_m = std::abs(slice.second - by_slice.begin()->second);
    if (apart_m > 1e-5) thickness_m = std::min(thickness_m, apart_m);
  }
  return thickness_m;
}

bool runs_both_ways(std::span<const Readout> readouts) {
  std::map<std::array<std::uint16_t, 5>, bool> directions;
  return std::ranges::any_of(readouts, [&](const Readout& readout) {
    const Counters& c = readout.counters;
    return readout.is_in_image() &&
           directions.try_emplace({c.slice, c.contrast, c.phase, c.repetition, c.set}, readout.has(Flag::reversed))
                   .first->second != readout.has(Flag::reversed);
  });
}

}  // namespace

Plan::Plan(Playback played, ScanHeader& header, const Habits& habits)
    : playback(std::move(played)), reversal_offset_(habits.reversal_offset) {
  // The samples as stored obey exp(-2 pi i k.r). Where they are conjugated, as for Siemens, k is therefore negated.
  const double sign = habits.conjugates ? -1 : 1;
  const Vector fov_m = field_of_view_m(playback.sequence, header, warnings);
  const std::vector<Path> paths = trace_within_slice(playback, fov_m, sign);
  sampling = find_sampling(playback, paths, fov_m, warnings);
  sampling.sign = sign;
  readouts = sort_readouts(playback, paths, sampling, warnings);
  refuse_multiband(playback, sampling, readouts);
  compare_labels(playback, sampling, readouts, warnings);
  header.schedule = sampling.is_cartesian ? Schedule{} : number_fingerprints(playback, readouts);
  if (header.schedule.flip_degrees.empty()) split_contrasts(playback, readouts);
  number_navigators(playback, readouts);
  phases_ = SamplePhases(playback, sampling, readouts, warnings);
  if (!habits.conjugates && !header.encodings.empty() && distance(phases_.shift_m, {}) > 1e-4)
    throw Error(
        "the sequence shifts the field of view by its ADC's frequency or phase, whose sign is known only for Siemens");

  header.user_parameters.clear();
  header.diffusion.clear();
  header.details.erase("TR");
  header.echo_spacing_ms.reset();
  time_origins_ = describe_times(playback, readouts, header, warnings);
  readouts = fit_to_mrd(readouts, sampling.is_cartesian, time_origins_);
  describe_encoding(header);
}

void Plan::describe_encoding(ScanHeader& header) {
  // Lines that are not all evenly spaced one way are regridded from their stored kx, as those of EPI are.
  if (sampling.is_cartesian && (header.echo_spacing_ms || runs_both_ways(readouts))) sampling.lattices.x.reset();
  if (!sampling.is_cartesian) header.echo_spacing_ms.reset();
  const bool has_kz = sampling.matrix.z > 1 && !sampling.lattices.z;
  columns_ = sampling.lattices.x ? 0 : sampling.is_cartesian ? 1 : has_kz ? 3 : 2;
  const auto any_has = [&](Flag flag) {
    return std::ranges::any_of(readouts, [&](const Readout& each) { return each.has(flag); });
  };
  const bool is_radial =
      std::ranges::all_of(readouts, [](const Readout& each) { return !each.is_in_image() || each.is_straight; });

  EncodingSpace space{.trajectory = columns_ == 0   ? "cartesian"
                                    : columns_ == 1 ? "epi"
                                    : is_radial     ? "radial"
                                                    : "other",
                      .trajectory_description = std::string(EncodingSpace::from_sequence),
                      .calibration_mode = any_has(Flag::calibration_and_imaging) ? "embedded"
                                          : any_has(Flag::calibration_only)      ? "separate"
                                                                                 : "",
                      .limits = limits_of(readouts)};
  space.recon = space.encoded = {sampling.matrix, step({}, 1000, sampling.fov_m)};
  if (sampling.matrix.z == 1)
    space.recon.fov_mm.z = space.encoded.fov_mm.z = 1000 * slice_thickness_m(playback, sampling, readouts);
  for (int axis = 0; axis < 3; ++axis) {
    const std::optional<Lattice>& lattice = sampling.lattices[axis];
    if (!lattice) continue;
    space.encoded.matrix[axis] = lattice->size;
    // The file's rounding is taken out of a step that is meant to give a whole matrix.
    const double whole_step = static_cast<double>(sampling.matrix[axis]) / static_cast<double>(lattice->size);
    space.encoded.fov_mm[axis] /= std::abs(lattice->step / whole_step - 1) < 1e-4 ? whole_step : lattice->step;
    space.k_offset_per_m[axis] = lattice->offset * lattice->step / sampling.fov_m[axis];
    if (lattice->size < sampling.matrix[axis]) {
      space.recon.matrix[axis] = lattice->size;
      space.recon.fov_mm[axis] = space.encoded.fov_mm[axis];
    }
  }
  if (sampling.is_cartesian) space.centre_line = space.encoded.matrix.y / 2;
  if (sampling.lattices.z) space.centre_partition = space.encoded.matrix.z / 2;
  header.encodings = {space};
}

Vector Plan::centre_m(const Window& window) const {
  Vector centre = phases_.shift_m;
  for (int axis = 0; axis < 3 && window.excitation != no_event; ++axis) {
    if (const double offset_m = playback.excitations[window.excitation].offset_m[axis]; offset_m != 0)
      centre[axis] = sampling.sign * offset_m;
  }
  return centre;
}

void Plan::describe(Index number, AcquisitionHeader& header) const {
  const Readout& readout = readouts[number];
  const Window& window = playback.windows[readout.window];
  const Adc& adc = playback.adc_of(window);
  header.flags = readout.flags | (number + 1 == std::ssize(readouts) ? bit(Flag::last_in_measurement) : 0);
  header.counters = readout.counters;
  header.samples = static_cast<std::uint16_t>(readout.count);
  header.encoding_space = 0;
  header.trajectory_columns = readout.has(Flag::noise) ? 0 : columns_;
  header.dwell_us = static_cast<float>(1e6 * adc.dwell);
  header.user_floats = {static_cast<float>(
      1e6 * (window.dephasing_time + adc.time_of(static_cast<double>(readout.first)) - time_origins_[number]))};
  Index centre = std::llround(readout.nearest);
  if (const std::optional<Lattice>& lattice = sampling.lattices.x) {
    const Index first = lattice->number_of(readout.from[sampling.axes.x]);
    centre = readout.has(Flag::reversed) ? first - reversal_offset_ : -first;
  }
  header.centre_sample = static_cast<std::uint16_t>(std::clamp<Index>(centre, 0, readout.count - 1));

  const Triple<Vector> directions = directions_of(header).value_or(Geometry().directions);
  const Vector centre_mm = step({}, 1000, centre_m(window));
  Vector position_mm = to_vector(header.position_mm);
  for (int axis = 0; axis < 3; ++axis) position_mm = step(position_mm, centre_mm[axis], directions[axis]);
  header.position_mm = to_floats(position_mm);
  const Triple<int>& axes = sampling.axes;
  header.directions = {header.directions[axes.x], header.directions[axes.y], header.directions[axes.z]};
}

void Plan::finish(Index number, ReadoutBuffer& buffer) const {
  const Readout& readout = readouts[number];
  const Window& window = playback.windows[readout.window];
  if (readout.has(Flag::noise)) return;
  Vector centre = centre_m(window);
  if (sampling.matrix.z == 1) centre[sampling.axes.z] = 0;
  const bool is_constant = centre == Vector{} && phases_.is_constant(playback.adc_of(window));
  std::vector<Vector> k(columns_ > 0 || !is_constant ? readout.count : 0);
  playback.trace(window, readout.first, k);
  for (Index i = 0; i < std::ssize(buffer.trajectory); ++i)
    buffer.trajectory[i] =
        static_cast<float>(sampling.sign * k[i / columns_][sampling.axes[static_cast<int>(i % columns_)]]);

  const auto turns_at = [&](Index i) {
    return (is_constant ? 0 : dot(k[i], centre)) - phases_.at(playback, window, readout.first + i) / two_pi;
  };
  if (is_constant && std::abs(std::remainder(turns_at(0), 1.0)) < 1e-5) return;
  std::vector<Complex> factors(readout.count, phasor(turns_at(0)));
  for (Index i = 1; !is_constant && i < readout.count; ++i) factors[i] = phasor(turns_at(i));
  for (auto row = buffer.samples.begin(); row != buffer.samples.end(); row += readout.count)
    std::transform(factors.begin(), factors.end(), row, row, std::multiplies<>());
}

}  // namespace mrirecon::pulseq
