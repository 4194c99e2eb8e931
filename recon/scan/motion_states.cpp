#include "recon/scan/motion_states.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "primitives/core/parallel.hpp"
#include "recon/scan/breathing.hpp"
#include "recon/scan/timeline.hpp"

namespace mrirecon {
namespace {

/// The partitions nearest to the centre hold the signal of a stack.
constexpr Index most_partitions = 16;

/// The readouts of one slice, in trains that each take one spoke at every position of the breath: the contrasts, and
/// the partitions of a stack.
struct SpokeTrains {
  std::vector<Readouts> all;
  /// Those whose centres give the signal, by their distance from kz = 0.
  std::vector<Readouts> central;
};

std::map<std::uint16_t, SpokeTrains> find_trains(const ScanSource& source, const ScanLayout& layout) {
  std::map<std::uint16_t, std::map<std::array<Index, 4>, Readouts>> by_slice;
  for (const Index i : layout.roles.imaging) {
    const Counters& c = source.index[i].counters;
    const Index kz = layout.trajectory_scale.z == 0 ? layout.placement.kz(c) : 0;
    by_slice[c.slice][{c.set, c.contrast, std::abs(kz), kz}].push_back(i);
  }
  std::map<std::uint16_t, SpokeTrains> trains;
  for (const auto& slice : by_slice) {
    SpokeTrains& own = trains[slice.first];
    const auto& first = *slice.second.begin();
    for (const auto& train : slice.second) {
      if (std::abs(std::ssize(train.second) - std::ssize(first.second)) > 1)
        throw Error("--motion-states needs as many spokes in every partition and contrast");
      own.all.push_back(train.second);
      if (train.first[0] == first.first[0] && train.first[1] == first.first[1] &&
          std::ssize(own.central) < most_partitions)
        own.central.push_back(train.second);
    }
  }
  return trains;
}

/// The time of any readout, by the stamps if they rise, and else by the TR.
std::function<double(Index)> clock_of(const ScanSource& source, const ScanLayout& layout, std::uint16_t slice) {
  Readouts own = layout.roles.imaging;
  std::erase_if(own, [&](Index i) { return source.index[i].counters.slice != slice; });
  const std::uint32_t start = source.index[own.front()].time_stamp;
  const auto ticks = [&source, start](Index i) {
    return static_cast<double>(ticks_between(source.header, start, source.index[i].time_stamp));
  };
  const std::uint16_t contrast = source.index[own.front()].counters.contrast;
  const double excitations = static_cast<double>(
      std::ranges::count(own, contrast, [&](Index i) { return source.index[i].counters.contrast; }));
  const double by_tr_s = source.header.positive("TR").value_or(0) / 1000 * excitations;
  if (ticks(own.back()) > 0 && std::ranges::is_sorted(own, {}, ticks)) {
    // MRD does not define the tick. Of the usual ones, that which is nearest to the TR's count of the time is taken.
    const auto mismatch = [&](double tick_s) { return std::abs(std::log(ticks(own.back()) * tick_s / by_tr_s)); };
    constexpr std::array usual_s{2.5e-3, 1e-3, 1e-6};
    const double tick_s =
        by_tr_s > 0 && !source.header.is_siemens() ? std::ranges::min(usual_s, {}, mismatch) : usual_s.front();
    return [ticks, tick_s](Index i) { return ticks(i) * tick_s; };
  }
  if (!(by_tr_s > 0)) throw Error("--motion-states needs time stamps on the readouts, or a TR in the header");
  return [own, by_tr_s](Index i) {
    return by_tr_s * static_cast<double>(std::ranges::lower_bound(own, i) - own.begin()) /
           static_cast<double>(own.size());
  };
}

std::optional<std::vector<double>> signal_from_data(ScanSource& source, const ScanLayout& layout,
                                                    std::span<const Readouts> trains, std::span<const double> times_s) {
  const Index channels = layout.roles.channels;
  const Index count = std::min(std::ssize(trains), std::max<Index>(256 / channels, 1));
  Eigen::MatrixXd features(std::ssize(times_s), 2 * channels * count);
  std::vector<double> angles(times_s.size());
  in_parallel<ReadoutBuffer>(features.rows(), [&](ReadoutBuffer& buffer, Index spoke) {
    for (Index train = 0; train < count; ++train) {
      const Acquisition readout = source.fetch(trains[train][spoke], buffer);
      const AcquisitionHeader& header = readout.header;
      const Index last = header.samples - header.discard_post - 1;
      const auto radius = [&](Index i) {
        const Vector k = layout.position(readout, i);
        return std::hypot(k.x, k.y, layout.trajectory_scale.z != 0 ? k.z : 0);
      };
      Index centre = header.discard_pre;
      for (Index i = centre; i <= last; ++i) centre = radius(i) < radius(centre) - 1e-6 ? i : centre;
      angles[spoke] = std::atan2(layout.position(readout, last).y, layout.position(readout, last).x);
      for (Index channel = 0; channel < channels; ++channel) {
        const Complex value = readout.samples[channel * header.samples + centre];
        features.block<1, 2>(spoke, 2 * (train * channels + channel)) << value.re, value.im;
      }
    }
  });
  return breathing_in_samples(features, angles, times_s);
}

/// Most time is spent at end-expiration, so the far tail of the values is inspiration.
void standardise(std::vector<double>& signal) {
  auto values = Eigen::ArrayXd::Map(signal.data(), std::ssize(signal));
  values -= values.mean();
  values /= std::copysign(std::sqrt(values.square().mean()), values.cube().sum());
}

}  // namespace

void sort_by_breathing(ScanSource& source, ScanLayout& layout, const ReadingOptions& options, Journal& journal) {
  if (layout.cartesian) throw Error("--motion-states needs spokes or spirals, and this scan is Cartesian");
  const Index states = layout.motion_states = options.motion_states.value();
  const std::vector<Waveform> stored =
      options.breathing != BreathingSource::data ? source.breathing() : std::vector<Waveform>();
  for (const auto& [slice, trains] : find_trains(source, layout)) {
    const Index spokes = std::ssize(std::ranges::min(trains.all, {}, &Readouts::size));
    const std::function<double(Index)> time_of = clock_of(source, layout, slice);
    std::vector<double> times_s;
    std::vector<double> stamps;
    std::map<std::uint16_t, std::vector<Index>> repetitions;
    for (Index spoke = 0; spoke < spokes; ++spoke) {
      const Index readout = trains.central.front()[spoke];
      times_s.push_back(time_of(readout));
      stamps.push_back(source.index[readout].time_stamp);
      repetitions[source.index[readout].counters.repetition].push_back(spoke);
    }
    const auto lags = [&](const Readouts& train) { return std::abs(time_of(train.front()) - times_s.front()) > 1.5; };
    if (std::ranges::any_of(trains.all, lags))
      throw Error(
          "--motion-states needs all partitions and contrasts of a spoke to be acquired in turn, within one part of a "
          "breath");
    if (spokes < 2 * states || std::ssize(repetitions.begin()->second) < states)
      throw Error("--motion-states is {}, but an image has only {} spokes", states, repetitions.begin()->second.size());

    std::optional<std::vector<double>> signal = breathing_in_waveform(stored, stamps);
    if (!signal && options.breathing == BreathingSource::waveform)
      throw Error("the scan stores no waveform of the breathing that covers it; give --breathing data");
    journal.note("breathing", signal ? "waveform" : "data");
    if (!signal) signal = signal_from_data(source, layout, trains.central, times_s);
    if (!signal) {
      throw Error("slice {} shows no breathing in its {:.3g} s, so it has no motion states; leave out --motion-states",
                  slice, times_s.back());
    }
    std::vector<double>& values = *signal;
    standardise(values);

    std::vector<std::uint16_t> state_of(spokes);
    for (auto& repetition : repetitions) {
      std::vector<Index>& order = repetition.second;
      std::ranges::stable_sort(order, {}, [&](Index spoke) { return values[spoke]; });
      for (Index rank = 0; rank < std::ssize(order); ++rank) state_of[order[rank]] = rank * states / std::ssize(order);
    }
    for (const Readouts& train : trains.all) {
      for (Index spoke = 0; spoke < std::ssize(train); ++spoke)
        source.index[train[spoke]].counters.phase = state_of[std::min(spoke, spokes - 1)];
    }
    for (Index spoke = 0; spoke < spokes; ++spoke)
      layout.breathing.push_back({slice, times_s[spoke], values[spoke], state_of[spoke]});
  }
  source.header.encodings[layout.roles.encoding_space].limits.phase = 0;
  journal.note("motion_states", states);
}

}  // namespace mrirecon
