#include "recon/fitting/echo_fit.hpp"

#include <algorithm>
#include <complex>

#include "primitives/core/error.hpp"
#include "recon/assembly/channels.hpp"
#include "recon/fitting/unwrap.hpp"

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

/// The two echoes to start from, and then the others by their distance from those. The two are read in one direction if
/// any are, and are the nearest in time of the pairs that have a tenth of the best one's signal.
std::vector<Index> order_of(const Batch& batch, const std::vector<double>& times, std::span<const Complex> echoes) {
  const Index count = std::ssize(times);
  if (count < 2) throw Error("slice {} has one echo, and a field map needs two", batch.slice);
  std::vector<double> energies(count);
  for (Index i = 0, size = voxels(batch.shape); i < count * size; ++i) energies[i / size] += power(echoes[i]);
  std::vector<std::pair<Index, Index>> pairs;
  for (Index i = 0; i < count * count; ++i) {
    if (times[i / count] < times[i % count]) pairs.emplace_back(i / count, i % count);
  }
  if (pairs.empty()) throw Error("a field map needs two echoes with different echo times; give them with --te");
  const auto opposed = [&](const auto& pair) {
    return batch.frames[pair.first].reversed != batch.frames[pair.second].reversed;
  };
  if (!std::ranges::all_of(pairs, opposed)) std::erase_if(pairs, opposed);
  const auto signal = [&](const auto& pair) { return std::sqrt(energies[pair.first] * energies[pair.second]); };
  const auto gap = [&](const auto& pair) { return times[pair.second] - times[pair.first]; };
  std::ranges::stable_sort(pairs, std::greater<>(), signal);
  auto best = pairs.front();
  for (const auto& pair : pairs) {
    if (signal(pair) > 0.1 * signal(pairs.front()) && gap(pair) < 0.95 * gap(best)) best = pair;
  }
  std::vector<Index> order{best.first, best.second};
  for (Index e = 0; e < count; ++e) {
    if (e != best.first && e != best.second) order.push_back(e);
  }
  const double middle = times[best.first] + gap(best) / 2;
  std::stable_sort(order.begin() + 2, order.end(),
                   [&](Index a, Index b) { return std::abs(times[a] - middle) < std::abs(times[b] - middle); });
  return order;
}

/// Whether neighbours agree in phase, as they do not in a slice of nothing but noise.
bool is_coherent(std::span<const Complex> step) {
  std::complex<double> sum = 0;
  double sizes = 0;
  for (std::size_t i = 1; i < step.size(); ++i) {
    const Complex product = times_conj(step[i], step[i - 1]);
    sum += std::complex<double>(product.re, product.im);
    sizes += std::sqrt(power(product));
  }
  return std::abs(sum) > 0.3 * sizes;
}

void warn_of_ambiguity(std::span<const Complex> step, std::span<const float> turns, double gap_ms, Journal& journal) {
  journal.note("unambiguous_field_hz", 500 / gap_ms);
  if (gap_ms < 0.2 || gap_ms > 100)
    journal.warn("echo times",
                 fmt::format("the echoes are {:.3g} ms apart, which is implausible; --te is in ms", gap_ms));
  double sum = 0;
  double weight = 0;
  for (std::size_t i = 0; i < turns.size(); ++i) {
    if (std::isnan(turns[i])) continue;
    sum += std::sqrt(power(step[i])) * turns[i];
    weight += std::sqrt(power(step[i]));
  }
  if (std::abs(sum) > 0.35 * weight) {
    journal.warn("field wrap", fmt::format("a slice's mean field is near the {:.0f} Hz that these echoes can tell, so "
                                           "it or another may be off by {:.0f} Hz",
                                           500 / gap_ms, 1000 / gap_ms));
  }
}

/// The second echo times the conjugate of the first, and 0 where that is no more than noise or ringing.
std::vector<Complex> phase_step(const Batch& batch, std::span<const Complex> first, std::span<const Complex> second) {
  std::vector<Complex> step(first.size());
  std::vector<float> sizes(first.size());
  for (std::size_t i = 0; i < step.size(); ++i) sizes[i] = std::sqrt(power(step[i] = times_conj(second[i], first[i])));
  if (!is_coherent(step)) return std::vector<Complex>(step.size());
  const auto bright = sizes.end() - 1 - std::ssize(sizes) / 100;
  std::ranges::nth_element(sizes, bright);
  const Frame& frame = batch.frames.front();
  const double noise = noise_variance_of(batch, frame) / static_cast<double>(frame.size());
  const double least = std::clamp(6 * noise, 0.002 * *bright, 0.06 * *bright);
  for (Complex& value : step) value = std::sqrt(power(value)) > least ? value * (1 / *bright) : Complex{0, 0};
  return step;
}

}  // namespace

FieldEstimate fit_echo_phases(const Batch& batch, const std::vector<double>& times_ms, std::span<const Complex> echoes,
                              Journal& journal) {
  const Index size = voxels(batch.shape);
  const std::vector<Index> order = order_of(batch, times_ms, echoes);
  const auto echo = [&](Index e) { return echoes.subspan(e * size, size); };
  const std::vector<Complex> step = phase_step(batch, echo(order[0]), echo(order[1]));
  const std::vector<float> turns = unwrap_phase(step, batch.shape);
  warn_of_ambiguity(step, turns, times_ms[order[1]] - times_ms[order[0]], journal);

  // A late gradient gives the two directions of readout different phases, so each gets an offset of its own if it can.
  const Index backward = std::ranges::count_if(batch.frames, &Frame::reversed);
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
      const bool apart = order.size() > 2 && batch.frames[e].reversed;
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
