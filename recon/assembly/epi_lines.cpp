#include "recon/assembly/epi_lines.hpp"

#include <algorithm>

#include "primitives/core/parallel.hpp"
#include "primitives/core/simd.hpp"
#include "primitives/fft/fft.hpp"
#include "recon/assembly/timing.hpp"
#include "recon/scan/shots.hpp"

namespace mrirecon {
namespace {

/// A phase that rises along the profile moves all samples alike, but a late gradient moves those on its ramps less. So
/// the lines are regridded for the delay that the ghost shows, in steps that let shots share their matrices.
void regrid_with_delay(FrameReader& reader, const Readouts& readouts, EpiPhases& phases, EpiProfiles::Lines& profiles,
                       std::vector<LinePhase>& corrections) {
  const double late_samples = -corrections.front().slope / profiles.regriddings.front()->central_step;
  if (!(std::abs(late_samples) > 0.05 && std::abs(late_samples) < 16)) return;
  phases.journal().note("gradient_delay_samples", late_samples);
  const double rounded = std::round(10 * late_samples) / 10;
  profiles = phases.profiles.read(reader, readouts, rounded);
  for (std::size_t r = 0; r < corrections.size(); ++r)
    corrections[r].slope += rounded * profiles.regriddings[r]->central_step;
}

/// What a readout adds to a frame.
struct Addend {
  Index line;
  /// Whether it is the first to add to that line.
  bool is_first;
};

/// [channel][line][voxel]: the sums of the profiles, each times its row of `factors`. Every line has an addend.
Buffer<Complex> sum_profiles(Device& host, const EpiProfiles::Lines& profiles, std::span<const Addend> addends,
                             std::span<const Complex> factors, Index lines) {
  const Index width = std::ssize(factors) / std::ssize(addends);
  const Index channels = std::ssize(profiles.profile(0)) / width;
  Buffer<Complex> sums(host, channels * lines * width);
  // Neighbouring channels go together, so that the profiles are read in long runs.
  constexpr Index together = 4;
  in_parallel(ceil_div(channels, together), [&](Index group) {
    simd::dispatch([&]<int Lanes>() {
      for (Index r = 0; r < std::ssize(addends); ++r) {
        const Complex* by = factors.data() + r * width;
        for (Index channel = group * together; channel < std::min((group + 1) * together, channels); ++channel) {
          const Complex* from = profiles.values.data() + (r * channels + channel) * width;
          Complex* to = sums.data() + (channel * lines + addends[r].line) * width;
          if (addends[r].is_first) {
#pragma omp simd
            for (Index x = 0; x < width; ++x) to[x] = from[x] * by[x];
          } else {
            for (Index x = 0; x < width; ++x) to[x] += from[x] * by[x];
          }
        }
      }
    });
  });
  return sums;
}

}  // namespace

void describe_epi_window(const ScanSource& source, const ScanLayout& layout, Journal& journal) {
  const Trapezoid& gradient = source.header.encodings[layout.roles.encoding_space].trapezoid;
  if (layout.has_stored_kx) return;
  journal.note("ramp_sampling", gradient.flat_top_us > 0);
  const AcquisitionHeader& usual = source.index[layout.roles.imaging.front()];
  const double centred_us = (gradient.length_us() - double{usual.dwell_us} * usual.samples) / 2;
  if (gradient.flat_top_us > 0 && gradient.delay_us > 0 && usual.dwell_us > 0 &&
      std::abs(gradient.delay_us - centred_us) > usual.dwell_us + 1) {
    journal.warn("epi window", fmt::format("the header starts sampling {:.3g} us into the EPI gradient, but the window "
                                           "is taken to be centred, at {:.3g} us; "
                                           "if the header is right, ghosts remain",
                                           gradient.delay_us, centred_us));
  }
}

bool is_echo_planar(const ScanSource& source, const ScanLayout& layout, const EpiShots& shots,
                    const Readouts& readouts) {
  const AcquisitionHeader& first = source.index[readouts.front()];
  if (layout.has_stored_kx || &layout.placement_of(first) == &layout.placement) return true;
  if (first.samples != source.index[layout.roles.imaging.front()].samples ||
      layout.placement_of(first).readout_size != layout.placement.readout_size) {
    return false;
  }
  return shots.states_directions()
             ? std::ranges::any_of(readouts, [&](Index i) { return source.index[i].has_any(Flag::reversed); })
             : first.encoding_space == layout.roles.encoding_space;
}

Frame gather_epi_lines(Device& host, FrameReader& reader, EpiPhases& phases, bool timed) {
  ScanSource& source = reader.source;
  const ScanLayout& layout = reader.layout;
  const Index channels = layout.roles.channels;
  const Index width = layout.solved.x;
  const PlacedLines placed(source, layout, reader.readouts);
  const Index lines = std::ssize(placed.lines);
  EpiProfiles::Lines profiles = phases.profiles.read(reader, placed.readouts);
  std::vector<LinePhase> corrections = phases.of(reader, placed.readouts, &profiles);
  if (layout.has_stored_kx && layout.corrections.gradient_delays == Correction::automatic)
    regrid_with_delay(reader, placed.readouts, phases, profiles, corrections);
  std::vector<float> counts(lines);
  for (const Index i : placed.readouts) ++counts[placed.slot_of(source.index[i].counters)];

  CartesianSampling sampling{placed.lines, std::vector<std::uint8_t>(lines * width)};
  std::vector<Complex> factors(placed.readouts.size() * width);
  std::vector<Addend> addends;
  std::vector<bool> is_begun(lines);
  std::vector<bool> is_backward(layout.roles.multiband > 1 ? lines : 0);
  double noise_gain = 0;
  for (Index r = 0; r < std::ssize(placed.readouts); ++r) {
    const AcquisitionHeader& header = source.index[placed.readouts[r]];
    const Index line = placed.slot_of(header.counters);
    if (!is_backward.empty()) is_backward[line] = header.has_any(Flag::reversed);
    const float weight = layout.sign_of(header) / counts[line];
    for (Index x = 0; x < width; ++x)
      factors[r * width + x] = phasor(corrections[r].at(profile_voxel(x, width, layout.conjugate))) * weight;
    addends.push_back({line, !is_begun[line]});
    is_begun[line] = true;
    const EpiProfiles::Regridding& regridding = *profiles.regriddings[r];
    std::ranges::copy(regridding.acquired, sampling.acquired.begin() + line * width);
    noise_gain += regridding.noise_gain / (counts[line] * counts[line] * static_cast<double>(lines));
  }
  Buffer<Complex> samples = sum_profiles(host, profiles, addends, factors, lines);
  plan_fft(host, {{width, true}, {channels * lines, false}})->execute(samples.data(), Direction::forward);
  return {std::make_shared<Sampling>(Sampling{layout.solved,
                                              std::move(sampling),
                                              timed ? line_times(source, layout, placed, true) : std::vector<float>(),
                                              {},
                                              std::move(is_backward),
                                              layout.roles.multiband > 1 && !ascends(source, placed.readouts),
                                              placed.contrasts()}),
          channels, std::move(samples), noise_gain, placed.line_noise(source)};
}

}  // namespace mrirecon
