#include "recon/assembly/epi_lines.hpp"

#include <algorithm>
#include <bit>

#include "primitives/core/parallel.hpp"
#include "primitives/fft/fft.hpp"
#include "recon/assembly/epi_readout.hpp"
#include "recon/assembly/timing.hpp"
#include "recon/base/matrix.hpp"

namespace mrirecon {

EpiLines::EpiLines(Device& host, ScanSource& source, const ScanLayout& layout, Journal& journal)
    : host_(host), source_(source), layout_(layout), journal_(journal), shots_(source, layout.roles) {
  const Roles& roles = layout.roles;
  alternates_ = std::ranges::any_of(roles.imaging, [&](Index i) { return source.index[i].has_any(Flag::reversed); });
  const Trapezoid& gradient = source.header.encodings[roles.encoding_space].trapezoid;
  journal.note("ramp_sampling", gradient.flat_top_us > 0);
  const AcquisitionHeader& usual = source.index[roles.imaging.front()];
  const double centred_us = (gradient.length_us() - double{usual.dwell_us} * usual.samples) / 2;
  if (gradient.flat_top_us > 0 && gradient.delay_us > 0 && usual.dwell_us > 0 &&
      std::abs(gradient.delay_us - centred_us) > usual.dwell_us + 1) {
    journal.warn("epi window", fmt::format("the header starts sampling {:.3g} us into the EPI gradient, but the window "
                                           "is taken to be centred, at {:.3g} us; "
                                           "if the header is right, ghosts remain",
                                           gradient.delay_us, centred_us));
  }
}

bool EpiLines::takes(const Readouts& readouts) const {
  const AcquisitionHeader& first = source_.index[readouts.front()];
  if (&layout_.placement_of(first) == &layout_.placement) return true;
  if (first.samples != source_.index[layout_.roles.imaging.front()].samples ||
      layout_.placement_of(first).readout_size != layout_.placement.readout_size) {
    return false;
  }
  return alternates_ ? std::ranges::any_of(readouts, [&](Index i) { return source_.index[i].has_any(Flag::reversed); })
                     : first.encoding_space == layout_.roles.encoding_space;
}

const EpiLines::Regridding& EpiLines::regridding_of(const AcquisitionHeader& readout) {
  const double offset_mm = dot(to_vector(readout.position_mm), to_vector(readout.directions.x));
  const std::array<Index, 7> key{readout.has_any(Flag::reversed) ? 1 : 0,
                                 readout.samples,
                                 readout.centre_sample,
                                 readout.discard_pre,
                                 readout.discard_post,
                                 std::bit_cast<std::int32_t>(readout.dwell_us),
                                 std::llround(20 * offset_mm)};
  const auto found = regriddings_.find(key);
  if (found != regriddings_.end()) return found->second;

  const Index width = layout_.solved.x;
  EpiSamples samples = epi_samples(source_.header, layout_, readout);
  // The samples are conjugated later, with all others.
  if (layout_.conjugate) std::ranges::transform(samples.turns, samples.turns.begin(), std::negate<>());
  Regridding made{profile_matrix(samples, width), std::vector<std::uint8_t>(width), 0};
  for (const Complex weight : made.matrix) made.noise_gain += power(weight);
  const auto ends = std::ranges::minmax(samples.k);
  for (Index x = 0; x < width; ++x) {
    const auto k = static_cast<double>(signed_frequency(x, width));
    // As for other lines, the outermost cell counts although only one direction reaches it.
    made.acquired[x] =
        k > ends.min * static_cast<double>(width) - 1.01 && k < ends.max * static_cast<double>(width) + 1.01 ? 1 : 0;
  }
  made.noise_gain *=
      static_cast<double>(width) / static_cast<double>(std::max<Index>(std::ranges::count(made.acquired, 1), 1));
  return regriddings_[key] = std::move(made);
}

std::vector<Complex> EpiLines::profiles_of(const Readouts& readouts) {
  const Index channels = layout_.roles.channels;
  const Index width = layout_.solved.x;
  std::vector<Matrix> kept;
  std::vector<const Regridding*> regriddings;
  source_.read(readouts, [&](const Acquisition& readout) {
    check_finite(readout);
    const AcquisitionHeader& header = readout.header;
    regriddings.push_back(&regridding_of(header));
    kept.emplace_back(as_matrix(readout.samples.data(), header.samples, channels)
                          .middleRows(header.discard_pre, header.kept_samples()));
  });
  std::vector<Complex> profiles(kept.size() * channels * width);
  in_parallel(std::ssize(kept), [&](Index i) {
    as_matrix(profiles.data() + i * channels * width, width, channels).noalias() =
        as_matrix(regriddings[i]->matrix.data(), kept[i].rows(), width).transpose() * kept[i];
  });
  return profiles;
}

EpiLines::Ghost EpiLines::fit_ghost(const Readouts& navigators) {
  using Number = std::complex<double>;
  const Index channels = layout_.roles.channels;
  const Index width = layout_.solved.x;
  const std::vector<Complex> profiles = profiles_of(navigators);
  Eigen::MatrixXcd sums[2] = {Eigen::MatrixXcd::Zero(width, channels), Eigen::MatrixXcd::Zero(width, channels)};
  for (std::size_t i = 0; i < navigators.size(); ++i) {
    sums[source_.index[navigators[i]].has_any(Flag::reversed) ? 1 : 0] +=
        as_matrix(profiles.data() + i * channels * width, width, channels).cast<Number>();
  }
  const Eigen::VectorXcd product = sums[0].cwiseProduct(sums[1].conjugate()).rowwise().sum();
  const auto at = [&](Index x) { return product[wrap(x, width)]; };
  const Index first = -(width / 2);
  // Neighbours give the slope without wrapping, and voxels further apart then give it more exactly.
  double slope = 0;
  for (Index apart = 1; apart == 1 || apart <= width / 4; apart *= 4) {
    Number sum = 0;
    for (Index x = first; x + apart < first + width; ++x) sum += at(x + apart) * std::conj(at(x));
    slope += std::arg(sum * std::polar(1.0, -slope * static_cast<double>(apart))) / static_cast<double>(apart);
  }
  Number sum = 0;
  for (Index x = first; x < first + width; ++x) sum += at(x) * std::polar(1.0, -slope * static_cast<double>(x));
  journal_.note("ghost_shift_cycles", slope / two_pi * static_cast<double>(width));
  return {std::arg(sum) / two_pi, slope / two_pi};
}

Frame EpiLines::gather(const Readouts& readouts, bool timed) {
  const Index channels = layout_.roles.channels;
  const Index width = layout_.solved.x;
  const PlacedLines placed(source_, layout_, readouts);
  const Index lines = std::ssize(placed.lines);
  // Slices that differ in their offset would otherwise pile up matrices without bound.
  if (regriddings_.size() > 64) regriddings_.clear();
  const std::vector<Complex> profiles = profiles_of(placed.readouts);
  std::vector<float> counts(lines);
  for (const Index i : placed.readouts) ++counts[placed.slot_of(source_.index[i].counters)];

  Buffer<Complex> samples(host_, channels * lines * width);
  samples.zero();
  CartesianSampling sampling{placed.lines, std::vector<std::uint8_t>(lines * width)};
  std::map<const Readouts*, Ghost> ghosts;
  std::vector<Complex> factors(width);
  double noise_gain = 0;
  for (Index r = 0; r < std::ssize(placed.readouts); ++r) {
    const AcquisitionHeader& header = source_.index[placed.readouts[r]];
    const Readouts* navigators = shots_.navigators_of(placed.readouts[r]);
    if (navigators == nullptr && alternates_) {
      journal_.warn("ghost",
                    "the EPI scan has no navigators (flag 24) in both directions, so its ghosts are not corrected");
    }
    if (!ghosts.contains(navigators)) ghosts[navigators] = navigators != nullptr ? fit_ghost(*navigators) : Ghost{};
    const Ghost& ghost = ghosts[navigators];
    const Index line = placed.slot_of(header.counters);
    for (Index x = 0; x < width; ++x) {
      // A late echo tilts the two directions oppositely. Half of the offset would be ambiguous in sign.
      const double tilt = ghost.slope / 2 * static_cast<double>(signed_frequency(x, width));
      factors[x] = phasor(header.has_any(Flag::reversed) ? tilt + ghost.offset : -tilt) * (1 / counts[line]);
    }
    for (Index channel = 0; channel < channels; ++channel) {
      const Complex* from = profiles.data() + (r * channels + channel) * width;
      Complex* to = samples.data() + (channel * lines + line) * width;
      for (Index x = 0; x < width; ++x) to[x] += from[x] * factors[x];
    }
    const Regridding& regridding = regridding_of(header);
    std::ranges::copy(regridding.acquired, sampling.acquired.begin() + line * width);
    noise_gain += regridding.noise_gain / (counts[line] * counts[line] * static_cast<double>(lines));
  }
  plan_fft(host_, {{width, true}, {channels * lines, false}})->execute(samples.data(), Direction::forward);
  return {
      std::make_shared<Sampling>(Sampling{layout_.solved, std::move(sampling),
                                          timed ? line_times(source_, layout_, placed, true) : std::vector<float>()}),
      channels, std::move(samples), noise_gain, placed.line_noise(source_)};
}

}  // namespace mrirecon
