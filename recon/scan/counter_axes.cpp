#include "recon/scan/counter_axes.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "primitives/core/error.hpp"

namespace mrirecon {
namespace {

std::uint16_t& counter_in(Counters& counters, Counter which) {
  constexpr std::uint16_t Counters::*named[] = {&Counters::average,    &Counters::contrast, &Counters::phase,
                                                &Counters::repetition, &Counters::set,      &Counters::segment};
  const auto number = static_cast<std::size_t>(which);
  return which < Counter::user_0 ? counters.*named[number] : counters.user[number - std::size(named)];
}

/// Null for a counter whose limit is not kept.
Index* limit_in(CounterLimits& limits, Counter which) {
  if (which == Counter::repetition) return limits.repetition ? &*limits.repetition : nullptr;
  const std::map<Counter, Index*> kept{{Counter::average, &limits.average},
                                       {Counter::contrast, &limits.contrast},
                                       {Counter::phase, &limits.phase},
                                       {Counter::set, &limits.set},
                                       {Counter::segment, &limits.segment}};
  return kept.contains(which) ? kept.at(which) : nullptr;
}

Index values_counted(ScanSource& source, Counter which) {
  Index count = 1;
  for (AcquisitionHeader& readout : source.index) {
    if (is_imaging(readout)) count = std::max<Index>(count, counter_in(readout.counters, which) + 1);
  }
  return count;
}

/// The header's limit counts too, so that every part of a stream is numbered alike.
Index extent_of(ScanSource& source, Counter which) {
  const Index* limit = limit_in(source.header.encodings.front().limits, which);
  return std::max(values_counted(source, which), limit != nullptr ? *limit + 1 : 1);
}

bool is_moved(std::span<const AxisMove> moves, Counter which) {
  return std::ranges::count(moves, which, &AxisMove::from) > 0;
}

void add_implied_moves(ScanSource& source, std::optional<ContrastKind> fitted, std::vector<AxisMove>& moves) {
  using enum Counter;
  const ScanHeader& header = source.header;
  const std::optional<Counter> weighting = value_of<Counter>(header.diffusion_counter);
  if (fitted == ContrastKind::diffusion) {
    // The weightings become the contrasts, and any echoes get a map each.
    if (weighting && weighting != contrast && !is_moved(moves, *weighting)) {
      moves.push_back({*weighting, contrast});
      if (!is_moved(moves, contrast)) moves.push_back({contrast, set});
    }
    return;
  }
  if (weighting && (weighting == average || weighting >= segment) && !is_moved(moves, *weighting))
    moves.push_back({*weighting, set});

  if (!fitted || values_counted(source, contrast) > 1 || std::ranges::count(moves, contrast, &AxisMove::to) > 0) return;
  if (fitted == ContrastKind::any) {
    // A series of frames that has no contrasts is mostly counted by repetitions or phases.
    for (const Counter each : {repetition, phase, set}) {
      if (values_counted(source, each) > 1 && !is_moved(moves, each)) return moves.push_back({each, contrast});
    }
    return;
  }
  const bool inverts = fitted == ContrastKind::inversion;
  const Index times = std::ssize(inverts ? header.inversion_times_ms : header.echo_times_ms);
  for (const Counter each : {set, phase, repetition}) {
    if (times > 1 && values_counted(source, each) == times && !is_moved(moves, each))
      return moves.push_back({each, contrast});
  }
  // The header of a MOLLI scan may list only the first time after each inversion.
  if (inverts && values_counted(source, set) > 1 && !is_moved(moves, set)) moves.push_back({set, contrast});
}

/// One counter's part in the number along an axis.
struct Digit {
  AxisMove move;
  Index stride;
  Index extent;
};

void move_diffusion_table(ScanHeader& header, const Digit& digit, Index axis_extent) {
  std::vector<DiffusionWeighting> table;
  for (Index i = 0; i < axis_extent && i / digit.stride % digit.extent < std::ssize(header.diffusion); ++i)
    table.push_back(header.diffusion[i / digit.stride % digit.extent]);
  header.diffusion = std::move(table);
  header.diffusion_counter = name_of(digit.move.to);
}

void move_counters(ScanSource& source, std::vector<AxisMove> moves) {
  // An axis keeps its own counter as the fastest part, unless that is moved too.
  for (const AxisMove& move : std::vector(moves)) {
    if (!is_moved(moves, move.to) && values_counted(source, move.to) > 1)
      moves.insert(moves.begin(), {move.to, move.to});
  }
  std::map<Counter, Index> extents;
  for (const AxisMove& move : moves) extents[move.from] = extents[move.to] = 1;
  std::vector<Digit> digits;
  for (const AxisMove& move : moves) {
    digits.push_back({move, extents[move.to], extent_of(source, move.from)});
    if ((extents[move.to] *= digits.back().extent) > 65536)
      throw Error("the counters that are read as {} make more than 65536 values", name_of(move.to));
  }

  for (AcquisitionHeader& readout : source.index) {
    Counters stored = readout.counters;
    for (const auto& axis : extents) counter_in(readout.counters, axis.first) = 0;
    for (const Digit& digit : digits)
      counter_in(readout.counters, digit.move.to) += digit.stride * counter_in(stored, digit.move.from);
  }
  for (EncodingSpace& space : source.header.encodings) {
    for (const auto& axis : extents) {
      if (Index* limit = limit_in(space.limits, axis.first)) *limit = axis.second - 1;
    }
  }
  const auto weighting = std::ranges::find(digits, source.header.diffusion_counter,
                                           [](const Digit& digit) { return name_of(digit.move.from); });
  if (weighting != digits.end()) move_diffusion_table(source.header, *weighting, extents[weighting->move.to]);
}

/// All that tells one readout from another but its contrast.
using LinePlace = std::array<std::uint16_t, 9>;

LinePlace place_of(const AcquisitionHeader& readout) {
  const Counters& c = readout.counters;
  const auto is_image = static_cast<std::uint16_t>(is_imaging(readout));
  return {is_image, c.line, c.partition, c.average, c.slice, c.phase, c.repetition, c.set, c.segment};
}

/// How often most lines of the first slice and repetition are acquired.
Index usual_repeats(const ScanSource& source, const Readouts& imaging) {
  const Counters& first = source.index[imaging.front()].counters;
  std::map<LinePlace, Index> repeats;
  for (const Index i : imaging) {
    const Counters& c = source.index[i].counters;
    if (c.slice == first.slice && c.repetition == first.repetition) ++repeats[place_of(source.index[i])];
  }
  std::map<Index, Index> lines;
  for (const auto& line : repeats) ++lines[line.second];
  return std::ranges::max_element(lines, {}, [](const auto& entry) { return entry.second; })->first;
}

}  // namespace

void assign_axes(ScanSource& source, const ReadingOptions& options, Journal& journal) {
  std::vector<AxisMove> moves = options.axes;
  add_implied_moves(source, options.fitted_contrasts, moves);
  if (moves.empty()) return;
  move_counters(source, moves);
  std::vector<std::string> words(moves.size());
  std::ranges::transform(moves, words.begin(),
                         [](const AxisMove& move) { return name_of(move.from) + "=" + name_of(move.to); });
  journal.note("axes", fmt::format("{}", fmt::join(words, ",")));
}

void count_echoes(ScanSource& source, const Roles& roles, bool cartesian, Journal& journal) {
  const std::vector<double>& times_ms = source.header.echo_times_ms;
  const Index promised = source.header.encodings[roles.encoding_space].limits.contrast + 1;
  const Index listed = std::ranges::is_sorted(times_ms, std::greater<>()) ? 1 : std::ssize(times_ms);
  if (std::max(promised, listed) == 1 || values_counted(source, Counter::contrast) > 1) return;
  const Index repeats = usual_repeats(source, roles.imaging);
  if (repeats == 1) return;
  if (repeats != promised && repeats != listed) {
    // Spokes and interleaves often share one line counter.
    if (promised == 1 || !cartesian) return;
    throw Error(
        "the header states {} echoes, but no readout counts them and each line is acquired {} times; give --axis "
        "contrast=average to average them all, or correct the counters",
        promised, repeats);
  }

  std::map<LinePlace, Index> seen;
  for (const Readouts* readouts : {&roles.imaging, &roles.calibration}) {
    for (const Index i : *readouts) {
      AcquisitionHeader& readout = source.index[i];
      if (readouts == &roles.imaging || !is_imaging(readout))
        readout.counters.contrast = static_cast<std::uint16_t>(seen[place_of(readout)]++ % repeats);
    }
  }
  journal.note("echoes_by_order", repeats);
}

}  // namespace mrirecon
