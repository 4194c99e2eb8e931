#include "io/pulseq/sorting.hpp"

#include <algorithm>
#include <numeric>

#include "primitives/core/error.hpp"

namespace mrirecon::pulseq {
namespace {

std::uint64_t flags_of(const Window& window, bool is_line) {
  const Labels& labels = window.labels;
  if (window.excitation == no_event || labels[Label::noise] != 0) return bit(Flag::noise);
  const Flag reference = labels[Label::image] != 0 ? Flag::calibration_and_imaging : Flag::calibration_only;
  const Flag navigator = is_line ? Flag::phase_correction : Flag::navigator;
  return (labels[Label::reference] != 0 ? bit(reference) : 0) | (labels[Label::navigator] != 0 ? bit(navigator) : 0);
}

/// Numbers the slices in the order of their first excitation.
class Slices {
 public:
  std::uint16_t number_of(std::int32_t label, const Vector& offset_m) {
    // Rounding in the file's frequencies must not make a slice two.
    const auto found = std::ranges::find_if(
        known_, [&](const auto& slice) { return slice.first == label && distance(slice.second, offset_m) < 2e-5; });
    if (found != known_.end()) return as_counter(found - known_.begin());
    if (known_.size() == 4096) throw Error("the sequence excites more than the limit of 4096 slices");
    known_.emplace_back(label, offset_m);
    return as_counter(std::ssize(known_) - 1);
  }

 private:
  std::vector<std::pair<std::int32_t, Vector>> known_;
};

std::vector<Readout> cut_into_readouts(const Playback& playback, std::span<const Path> paths,
                                       const Sampling& sampling) {
  Slices slices;
  std::vector<Readout> readouts;
  for (const Path& path : paths) {
    const Window& window = playback.windows[path.whole.window];
    const Labels& labels = window.labels;
    const bool has_lines = sampling.is_cartesian && !path.lines.empty() && path.axis == sampling.axes.x;
    for (const Stretch& stretch : has_lines ? std::span(path.lines) : std::span(&path.whole, 1)) {
      Readout& readout = readouts.emplace_back(Readout{stretch, flags_of(window, has_lines)});
      if (readout.has(Flag::noise)) continue;
      Counters& c = readout.counters;
      c = {.average = as_counter(labels[Label::average]),
           .contrast = as_counter(labels[Label::echo]),
           .phase = as_counter(labels[Label::phase]),
           .repetition = as_counter(labels[Label::repetition]),
           .set = as_counter(labels[Label::set]),
           .segment = as_counter(labels[Label::segment])};
      const Vector k = sampling.in_order(stretch.middle);
      const auto counter_along = [&](int axis) {
        const std::optional<Lattice>& lattice = sampling.lattices[axis];
        return lattice ? as_counter(lattice->size / 2 + (readout.is_in_image() ? lattice->number_of(k[axis]) : 0))
                       : std::uint16_t{0};
      };
      c.line = counter_along(1);
      c.partition = counter_along(2);
      if (has_lines && stretch.to[path.axis] < stretch.from[path.axis]) readout.flags |= bit(Flag::reversed);
      if (!readout.is_in_image()) continue;
      c.slice = slices.number_of(labels[Label::slice], playback.excitations[window.excitation].offset_m);
    }
  }
  return readouts;
}

/// Whether two readouts of one excitation take the same way through k-space, in either direction.
bool retraces(const Readout& a, const Readout& b) {
  const auto is_near = [](const Vector& p, const Vector& q, double cycles) { return distance(p, q) < cycles; };
  if (!a.is_straight || !b.is_straight) {
    return is_near(a.middle, b.middle, 1.5) && ((is_near(a.from, b.from, 0.5) && is_near(a.to, b.to, 0.5)) ||
                                                (is_near(a.from, b.to, 1.5) && is_near(a.to, b.from, 1.5)));
  }
  const double length = distance(a.from, a.to);
  const Vector along = step({}, 1 / length, step(a.to, -1, a.from));
  const auto place = [&](const Vector& k) { return dot(step(k, -1, a.from), along); };
  const auto is_on_line = [&](const Vector& k) { return is_near(k, step(a.from, place(k), along), 4 * same_place); };
  const double shared =
      std::min(std::max(place(b.from), place(b.to)), length) - std::max(std::min(place(b.from), place(b.to)), 0.0);
  return is_on_line(b.from) && is_on_line(b.to) && shared > 0.5 * std::min(length, distance(b.from, b.to));
}

/// The readouts of one excitation that belong to images.
using Shot = std::vector<Readout*>;

/// An echo train that begins by passing one line more often than any other begins with ghost navigators.
void flag_navigators(Shot& shot) {
  const auto line = [&](std::size_t i) { return Index{shot[i]->counters.line}; };
  const auto passes = [&](std::size_t i) {
    return std::ranges::count(shot, line(i), [](auto* each) { return each->counters.line; });
  };
  std::size_t leading = 1;
  while (leading < shot.size() && line(leading) == line(0) &&
         shot[leading]->counters.partition == shot[0]->counters.partition &&
         shot[leading]->has(Flag::reversed) != shot[leading - 1]->has(Flag::reversed))
    ++leading;
  if (leading < 2 || leading + 2 > shot.size() || passes(0) <= passes(leading)) return;
  // A train that goes on from that line has its last pass for the image.
  if (line(leading) - line(0) == line(leading + 1) - line(leading)) --leading;
  for (std::size_t i = 0; i < leading; ++i) shot[i]->flags |= bit(Flag::phase_correction);
  shot.erase(shot.begin(), shot.begin() + static_cast<Index>(leading));
}

/// How many lines an echo train passes from its first readout to its last, or 0 if a refocusing pulse lies between.
Index sweep_of(const Playback& playback, const Shot& shot) {
  if (shot.size() < 4 ||
      playback.windows[shot.front()->window].refocusings != playback.windows[shot.back()->window].refocusings)
    return 0;
  return Index{shot.back()->counters.line} - shot.front()->counters.line;
}

/// Among EPI shots, one without blips is a reference for the ghosts. Those that sweep across the centre the other way
/// are distorted the other way, and so make a set of their own.
void sort_echo_trains(const Playback& playback, const Sampling& sampling, std::vector<Shot>& shots) {
  const Index centre = sampling.lattices.y.value_or(Lattice{}).size / 2;
  Index first_sweep = 0;
  for (const Shot& shot : shots) {
    const Index sweep = sweep_of(playback, shot);
    if (std::abs(sweep) < 4 || (shot.front()->counters.line - centre) * (shot.back()->counters.line - centre) > -9)
      continue;
    if (first_sweep == 0) first_sweep = sweep;
    if (sweep * first_sweep > 0 || playback.uses(Label::set) || playback.uses(Label::repetition)) continue;
    for (Readout* readout : shot) readout->counters.set = 1;
  }
  for (Shot& shot : shots) {
    const auto is_central = [&](const Readout* readout) { return std::abs(readout->counters.line - centre) <= 1; };
    if (first_sweep == 0 || playback.uses(Label::navigator) || shot.size() < 4 ||
        !std::ranges::all_of(shot, is_central))
      continue;
    for (std::size_t i = 0; i < shot.size(); ++i)
      shot[i]->flags |= bit(i < 3 ? Flag::phase_correction : Flag::navigator);
    shot.clear();
  }
}

/// Two half pulses under opposite gradients select a slice only in their sum.
bool are_half_pulses(const Playback& playback, const Shot& returns) {
  if (returns.size() % 2 != 0) return false;
  const Excitation& first = playback.excitations[playback.windows[returns[0]->window].excitation];
  const Excitation& second = playback.excitations[playback.windows[returns[1]->window].excitation];
  const Pulse& pulse = playback.pulse_of(first);
  return dot(first.gradient, second.gradient) < 0 && pulse.centre - pulse.delay > 0.8 * pulse.shape->duration;
}

/// The counters and flags that keep images apart whatever the lines do.
auto labelled_image(const Readout& readout) {
  const Counters& c = readout.counters;
  return std::array<Index, 7>{
      c.slice, c.contrast, c.phase, c.repetition, c.set, c.average, readout.has(Flag::calibration_only) ? 1 : 0};
}

void count_echoes(const Shot& shot) {
  // No sequence returns to a line after more others than this.
  constexpr std::size_t longest_train = 1024;
  std::vector<std::pair<Readout, Index>> seen;
  for (Readout* readout : shot) {
    const auto oldest = seen.rbegin() + static_cast<Index>(std::min(seen.size(), longest_train));
    const auto found = std::find_if(seen.rbegin(), oldest, [&](const auto& earlier) {
      return labelled_image(earlier.first) == labelled_image(*readout) && retraces(earlier.first, *readout);
    });
    if (found == oldest)
      seen.emplace_back(*readout, 0);
    else
      readout->counters.contrast = as_counter(++found->second);
  }
}

/// Lines that return equally often make repetitions. What returns more often than the rest is averaged.
void count_repetitions(const Playback& playback, const Sampling& sampling, std::vector<Readout>& readouts,
                       Warnings& warnings) {
  using Way = std::array<Index, 7>;
  const auto way_of = [&](const Readout& readout) {
    if (sampling.is_cartesian) return Way{readout.counters.line, readout.counters.partition};
    // The same events give the same numbers, and the odd shift keeps round ones from the edges of these cells.
    const auto cell = [](double cycles) -> Index { return std::llround(64 * cycles + 0.2137); };
    return Way{cell(readout.middle.x), cell(readout.middle.y), cell(readout.middle.z),
               cell(readout.to.x),     cell(readout.to.y),     cell(readout.to.z)};
  };
  std::map<std::array<Index, 7>, std::map<Way, Shot>> images;
  for (Readout& readout : readouts) {
    if (readout.is_in_image()) images[labelled_image(readout)][way_of(readout)].push_back(&readout);
  }
  for (const auto& image : images) {
    std::size_t repetitions = playback.uses(Label::repetition) ? 1 : 0;
    const std::size_t halves = are_half_pulses(playback, image.second.begin()->second) ? 2 : 1;
    for (const auto& way : image.second)
      repetitions = std::gcd(repetitions, std::max<std::size_t>(way.second.size() / halves, 1));
    for (const auto& way : image.second) {
      const std::size_t averages = way.second.size() / repetitions;
      if (averages > halves)
        warnings["repeats"] =
            "some readouts return with no label to say why, and are averaged; if they are frames, give them REP labels";
      for (std::size_t i = 0; i < way.second.size(); ++i) {
        Counters& c = way.second[i]->counters;
        if (repetitions > 1) c.repetition = as_counter(static_cast<Index>(i / averages));
        if (sampling.is_cartesian && !playback.uses(Label::average))
          c.average = as_counter(static_cast<Index>(i % averages / halves));
      }
    }
  }
}

}  // namespace

std::uint16_t as_counter(Index value) {
  if (value < 0 || value > UINT16_MAX)
    throw Error("the sequence takes a counter to {}, and the limits are 0 and 65535", value);
  return static_cast<std::uint16_t>(value);
}

std::vector<Readout> sort_readouts(const Playback& playback, std::span<const Path> paths, const Sampling& sampling,
                                   Warnings& warnings) {
  std::vector<Readout> readouts = cut_into_readouts(playback, paths, sampling);
  const auto excitation = [&](const Readout& readout) { return playback.windows[readout.window].excitation; };
  std::vector<Shot> shots;
  for (auto next = readouts.begin(); next != readouts.end();) {
    Shot shot;
    for (const std::int32_t own = excitation(*next); next != readouts.end() && excitation(*next) == own; ++next) {
      if (next->is_in_image()) shot.push_back(&*next);
    }
    if (shot.size() > 1 && sampling.is_cartesian && !playback.uses(Label::navigator)) flag_navigators(shot);
    if (shot.size() > 1) shots.push_back(std::move(shot));
  }
  if (sampling.is_cartesian) sort_echo_trains(playback, sampling, shots);
  if (!playback.uses(Label::echo)) std::ranges::for_each(shots, count_echoes);
  count_repetitions(playback, sampling, readouts, warnings);
  return readouts;
}

void number_navigators(const Playback& playback, std::vector<Readout>& readouts) {
  const auto slice_of = [&](const Readout& readout) {
    const Vector& offset_m = playback.excitations[playback.windows[readout.window].excitation].offset_m;
    return std::array{offset_m.x, offset_m.y, offset_m.z};
  };
  if (std::ranges::none_of(readouts, [](const Readout& each) { return each.has(Flag::phase_correction); })) return;
  std::map<std::int32_t, const Readout*> first_of_shot;
  std::map<std::array<double, 3>, const Readout*> next_of_slice;
  for (const Readout& readout : readouts) {
    if (readout.is_in_image()) first_of_shot.emplace(playback.windows[readout.window].excitation, &readout);
  }
  for (Index i = std::ssize(readouts) - 1; i >= 0; --i) {
    Readout* readout = &readouts[i];
    if (readout->is_in_image()) next_of_slice[slice_of(*readout)] = readout;
    if (!readout->has(Flag::phase_correction)) continue;
    const Readout* image = first_of_shot[playback.windows[readout->window].excitation];
    if (image == nullptr) image = next_of_slice[slice_of(*readout)];
    if (image == nullptr) {
      readout->flags = bit(Flag::navigator);
      continue;
    }
    const Counters own = std::exchange(readout->counters, image->counters);
    readout->counters.line = own.line;
    readout->counters.partition = own.partition;
    readout->counters.segment = own.segment;
  }
}

}  // namespace mrirecon::pulseq
