#include "recon/field/echo_fit.hpp"

#include <algorithm>
#include <numeric>

#include "primitives/core/error.hpp"
#include "recon/assembly/channels.hpp"
#include "recon/field/unwrap.hpp"

namespace mrirecon {
namespace {

/// A weighted straight-line fit of phase against time.
struct Line {
  double weight = 0;
  double time = 0;
  double phase = 0;
  double time_time = 0;
  double time_phase = 0;

  void add(double w, double t, double turns) {
    if (!(w > 0)) return;
    const double off = t - time;
    weight += w;
    time += off * w / weight;
    phase += (turns - phase) * w / weight;
    time_time += w * off * (t - time);
    time_phase += w * off * (turns - phase);
  }
};

/// The two echoes nearest in time, and then the others by their distance from those.
std::vector<Index> order_of(const std::vector<double>& times) {
  std::vector<Index> order(times.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](Index e) { return times[e]; });
  std::size_t best = 0;
  const auto gap = [&](std::size_t i) {
    return times[order[i + 1]] > times[order[i]] ? times[order[i + 1]] - times[order[i]] : INFINITY;
  };
  // Of gaps that differ only by rounding, the first has the most signal.
  for (std::size_t i = 1; i + 1 < order.size(); ++i) best = gap(i) < 0.95 * gap(best) ? i : best;
  if (order.size() < 2 || !std::isfinite(gap(best)))
    throw Error("a field map needs two echoes with different echo times; give them with --te");
  const double middle = (times[order[best]] + times[order[best + 1]]) / 2;
  std::rotate(order.begin(), order.begin() + static_cast<Index>(best), order.end());
  std::stable_sort(order.begin() + 2, order.end(),
                   [&](Index a, Index b) { return std::abs(times[a] - middle) < std::abs(times[b] - middle); });
  return order;
}

/// The second echo times the conjugate of the first, and 0 where that is no more than noise or ringing.
std::vector<Complex> phase_step(const WorkUnit& unit, std::span<const Complex> first, std::span<const Complex> second) {
  std::vector<Complex> step(first.size());
  std::vector<float> sizes(first.size());
  for (std::size_t i = 0; i < step.size(); ++i) sizes[i] = std::sqrt(power(step[i] = times_conj(second[i], first[i])));
  const auto bright = sizes.end() - 1 - std::ssize(sizes) / 100;
  std::ranges::nth_element(sizes, bright);
  const Frame& frame = unit.frames.front();
  const double noise =
      (unit.noise_variance ? *unit.noise_variance * frame.noise_gain : estimate_noise_variance(frame)) /
      static_cast<double>(frame.size());
  const double least = std::clamp(6 * noise, 0.002 * *bright, 0.06 * *bright);
  for (Complex& value : step) value = std::sqrt(power(value)) > least ? value * (1 / *bright) : Complex{0, 0};
  return step;
}

}  // namespace

FieldEstimate fit_echo_phases(const WorkUnit& unit, std::span<const Complex> echoes, Journal& journal) {
  const Index size = voxels(unit.shape);
  const std::vector<double>& times_ms = unit.echo_times_ms;
  const std::vector<Index> order = order_of(times_ms);
  const auto echo = [&](Index e) { return echoes.subspan(e * size, size); };
  const std::vector<float> turns = unwrap_phase(phase_step(unit, echo(order[0]), echo(order[1])), unit.shape);
  journal.note("unambiguous_field_hz", 500 / (times_ms[order[1]] - times_ms[order[0]]));

  // A late gradient gives the two directions of readout different phases, so each gets an offset of its own if it can.
  const Index backward = std::ranges::count_if(unit.frames, &Frame::reversed);
  const bool bipolar = backward > 0 && backward < std::ssize(order);
  if (bipolar && order.size() == 2) {
    journal.warn("bipolar",
                 "the two echoes are read in opposite directions, so any gradient delay shows in the field map as a "
                 "slope along the readout");
  }
  FieldEstimate estimate{std::vector<float>(size, NAN), std::vector<float>(size)};
#pragma omp parallel for
  for (Index voxel = 0; voxel < size; ++voxel) {
    if (std::isnan(turns[voxel])) continue;
    Line lines[2];
    double slope = turns[voxel] / (times_ms[order[1]] - times_ms[order[0]]);
    double spread = 0;
    for (std::size_t n = 0; n < order.size(); ++n) {
      const Index e = order[n];
      const bool apart = order.size() > 2 && unit.frames[e].reversed;
      Line& line = lines[apart ? 1 : 0];
      const Complex value = echo(e)[voxel];
      const double wrapped = std::atan2(value.im, value.re) / two_pi;
      line.add(power(value), times_ms[e],
               wrapped + std::round(line.phase + slope * (times_ms[e] - line.time) - wrapped));
      spread = lines[0].time_time + lines[1].time_time;
      if (spread > 0) slope = (lines[0].time_phase + lines[1].time_phase) / spread;
    }
    estimate.hertz[voxel] = static_cast<float>(-1000 * slope);
    estimate.weights[voxel] = static_cast<float>(spread);
  }
  return estimate;
}

}  // namespace mrirecon
