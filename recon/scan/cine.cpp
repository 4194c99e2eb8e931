#include "recon/scan/cine.hpp"

#include <algorithm>
#include <set>

#include "primitives/core/error.hpp"
#include "recon/scan/limits.hpp"
#include "recon/scan/timeline.hpp"

namespace mrirecon {
namespace {

/// A readout's place in its heartbeat, from 0 to 1.
struct Gated {
  Index readout;
  double fraction;
  /// The share of that beat which one acquired phase lasts.
  double phase_length;
};

struct Heartbeats {
  std::vector<Gated> readouts;
  /// In ticks of the time stamps, or 0 if the readouts have none.
  double mean_ticks = 0;
};

/// `readouts` are in the order acquired. Without stamps from the ECG, their phase counters stand for the time.
Heartbeats find_heartbeats(const ScanSource& source, const Readouts& readouts) {
  const auto header = [&](std::size_t r) -> const AcquisitionHeader& { return source.index[readouts[r]]; };
  const bool is_stamped =
      std::ranges::any_of(readouts, [&](Index i) { return source.index[i].physiology_stamps[0] > 0; });
  const auto time = [&](std::size_t r) {
    return static_cast<double>(is_stamped ? header(r).physiology_stamps[0] : header(r).counters.phase);
  };
  Heartbeats beats;
  double count = 0;
  for (std::size_t first = 0, end = 1; first < readouts.size(); first = end++) {
    std::set<std::uint16_t> phases{header(first).counters.phase};
    for (; end < readouts.size() && time(end) >= time(end - 1); ++end) phases.insert(header(end).counters.phase);
    const double last = time(end - 1);
    const double spacing = is_stamped ? (last - time(first)) / std::max(static_cast<double>(end - first) - 1, 1.0) : 1;
    double length = std::max(last + spacing, 1.0);
    // The next trigger gives the length exactly, unless beats were let pass before it.
    if (is_stamped && end < readouts.size()) {
      const Index ticks = ticks_between(source.header, header(end - 1).time_stamp, header(end).time_stamp);
      const double to_trigger = last + static_cast<double>(ticks) - time(end);
      if (to_trigger > last && to_trigger < 1.5 * length) length = to_trigger;
    }
    for (std::size_t r = first; r < end; ++r)
      beats.readouts.push_back({readouts[r], time(r) / length, 1 / static_cast<double>(phases.size())});
    if (is_stamped) beats.mean_ticks += (length - beats.mean_ticks) / ++count;
  }
  return beats;
}

/// How far one place in the cardiac cycle lies after another, from 0 to 1.
double later_by(double place, double other) { return place - other - std::floor(place - other); }

using Shares = std::map<Index, float>;

/// Adds the readouts of one line that stand for a place in the cycle: the two around it, or else only the nearer.
void add_line(std::span<const Gated> line, double place, bool interpolates, Shares& shares) {
  const Gated before = std::ranges::min(line, {}, [&](const Gated& each) { return later_by(place, each.fraction); });
  const Gated after = std::ranges::min(line, {}, [&](const Gated& each) { return later_by(each.fraction, place); });
  const double since = later_by(place, before.fraction);
  const double until = later_by(after.fraction, place);
  const double part = since > 0 ? since / (since + until) : 0;
  const auto share = static_cast<float>(interpolates ? part : std::round(part));
  if (share < 1) shares[before.readout] += 1 - share;
  if (share > 0) shares[after.readout] += share;
}

void gate_retrospectively(const ScanSource& source, const ScanLayout& layout, Index phases, Slice& slice) {
  Readouts all;
  for (const auto& image : slice.images) all.insert(all.end(), image.second.begin(), image.second.end());
  std::ranges::sort(all);
  const Heartbeats beats = find_heartbeats(source, all);
  std::map<FrameKey, std::map<std::array<std::uint16_t, 3>, std::vector<Gated>>> lines;
  for (const Gated& each : beats.readouts) {
    Counters c = source.index[each.readout].counters;
    c.phase = 0;
    lines[FrameKey::of(c)][{c.line, c.partition, c.average}].push_back(each);
  }

  slice.images.clear();
  slice.phase_ticks = beats.mean_ticks / static_cast<double>(phases);
  const bool interpolates = layout.cartesian && !layout.epi;
  for (const auto& series : lines) {
    for (FrameKey key = series.first; key.phase < phases; ++key.phase) {
      const double place = static_cast<double>(key.phase) / static_cast<double>(phases);
      Shares shares;
      for (const auto& line : series.second) {
        if (layout.cartesian) add_line(line.second, place, interpolates, shares);
        // Spokes need not come again, so each serves the phases that it is near to.
        for (const Gated& each : std::span(line.second).first(layout.cartesian ? 0 : line.second.size())) {
          const double width = std::max(each.phase_length, 1 / static_cast<double>(phases));
          if (later_by(each.fraction + width / 2, place) < width) shares[each.readout] = 1;
        }
      }
      for (const auto& share : shares) {
        slice.images[key].push_back(share.first);
        if (interpolates) slice.shares[key].push_back(share.second);
      }
    }
  }
}

using LineCounters = std::pair<std::uint16_t, std::uint16_t>;

LineCounters line_counters(const AcquisitionHeader& readout) {
  return {readout.counters.line, readout.counters.partition};
}

/// Returns the readouts that were borrowed. A series whose lines never come again is undersampled by design.
Index borrow_lines(const ScanSource& source, std::span<Readouts* const> phases) {
  std::vector<std::set<LineCounters>> lines(phases.size());
  for (std::size_t p = 0; p < phases.size(); ++p) {
    for (const Index i : *phases[p]) lines[p].insert(line_counters(source.index[i]));
  }
  const std::size_t period = std::find(lines.begin() + 1, lines.end(), lines.front()) - lines.begin();
  Index borrowed = 0;
  for (std::size_t p = period + 1; p < phases.size(); ++p) {
    if (lines[p].size() == lines[p - period].size() || !std::ranges::includes(lines[p - period], lines[p])) continue;
    for (const Index i : *phases[p - period]) {
      if (lines[p].contains(line_counters(source.index[i]))) continue;
      phases[p]->push_back(i);
      ++borrowed;
    }
    // Its own readouts stay in front, since the first labels the image.
    lines[p] = lines[p - period];
  }
  return borrowed;
}

}  // namespace

void complete_cine(const ScanSource& source, ScanLayout& layout, Journal& journal) {
  if (std::ranges::all_of(layout.roles.imaging, [&](Index i) { return source.index[i].counters.phase == 0; })) return;
  const double asked = source.header.user_number("RetroGatedImages").value_or(0);
  if (asked > 1) {
    if (asked > limits::gated_phases)
      throw Error("the header's RetroGatedImages is {}, and the limit is {}", asked, limits::gated_phases);
    for (Slice& slice : layout.slices) gate_retrospectively(source, layout, std::llround(asked), slice);
    return journal.note("retro_gated_phases", Index{std::llround(asked)});
  }

  Index borrowed = 0;
  for (Slice& slice : layout.slices) {
    std::map<FrameKey, std::vector<Readouts*>> series;
    for (auto& image : slice.images)
      series[{image.first.set, image.first.repetition, 0, image.first.contrast}].push_back(&image.second);
    for (const auto& each : series) borrowed += borrow_lines(source, each.second);
  }
  if (borrowed == 0) return;
  journal.note("borrowed_readouts", borrowed);
  journal.warn("short phase", "late cardiac phases lack some lines, which are taken from the phases before them");
}

}  // namespace mrirecon
