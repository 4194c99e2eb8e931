#include "io/pulseq/shapes.hpp"

#include <algorithm>
#include <numeric>

#include "primitives/core/error.hpp"
#include "recon/scan/limits.hpp"

namespace mrirecon::pulseq {
namespace {

void check_shape_samples(Index total) {
  if (total > limits::shape_samples)
    throw Error("the Pulseq sequence's shapes are past the limit of {} samples", limits::shape_samples);
}

/// The stored values are differences, and two equal ones are followed by the count of their further repeats.
std::vector<double> decompress(const std::vector<double>& stored, std::size_t count, const Lines& lines) {
  std::vector<double> values;
  for (std::size_t i = 0; i < stored.size(); ++i) {
    const bool is_run = i + 2 < stored.size() && stored[i + 1] == stored[i];
    const double repeats = is_run ? 2 + stored[i + 2] : 1;
    if (repeats < 1 || repeats > static_cast<double>(count - values.size()))
      lines.refuse("ends a shape that is too long");
    values.insert(values.end(), std::llround(repeats), stored[i]);
    if (is_run) i += 2;
  }
  if (values.size() < count) lines.refuse("ends a shape that is too short");
  std::partial_sum(values.begin(), values.end(), values.begin());
  return values;
}

std::shared_ptr<const Waveform> with_areas(std::vector<double> times, std::vector<double> values) {
  std::vector<double> areas(times.size());
  for (std::size_t i = 1; i < times.size(); ++i)
    areas[i] = areas[i - 1] + (times[i] - times[i - 1]) * (values[i] + values[i - 1]) / 2;
  return std::make_shared<Waveform>(Waveform{std::move(times), std::move(values), std::move(areas)});
}

}  // namespace

Shapes::Shapes(Lines lines, bool may_be_plain) {
  Index total = 0;
  for (bool has_line = lines.next(); has_line;) {
    if (!lines.takes("shape_id")) lines.refuse("does not begin a shape");
    const std::int32_t id = lines.whole(1);
    if (!lines.next() || !lines.takes("num_samples")) lines.refuse("does not give the length of a shape");
    const std::size_t count = lines.whole(1);
    check_shape_samples(total += static_cast<Index>(count));
    std::vector<double> stored;
    while ((has_line = lines.next()) && !lines.rest().starts_with("shape_id")) {
      if (stored.size() > 2 * count) lines.refuse("makes a shape too long");
      stored.push_back(lines.number());
      lines.expect_end();
    }
    const bool is_plain = may_be_plain && stored.size() == count;
    shapes_[id] =
        std::make_shared<std::vector<double>>(is_plain ? std::move(stored) : decompress(stored, count, lines));
  }
}

std::shared_ptr<const std::vector<double>> Shapes::values(std::int32_t id) const {
  const auto found = shapes_.find(id);
  if (found == shapes_.end()) throw Error("the Pulseq sequence is damaged or truncated: shape {} is missing", id);
  return found->second;
}

std::vector<double> Shapes::times(std::int32_t time_shape, std::size_t count, double raster) {
  check_shape_samples(curve_samples_ += static_cast<Index>(count));
  std::vector<double> made = time_shape > 0 ? *values(time_shape) : std::vector<double>(count);
  for (std::size_t i = 0; i < made.size(); ++i) {
    const auto place = static_cast<double>(i);
    made[i] = raster * (time_shape > 0 ? made[i] : time_shape == 0 ? place + 0.5 : (place + 1) / 2);
  }
  if (made.size() != count || made.front() < 0 || !std::ranges::is_sorted(made))
    throw Error("the Pulseq sequence is damaged: shape {} does not give a rising time for each sample", time_shape);
  return made;
}

std::shared_ptr<const Waveform> Shapes::waveform(std::int32_t shape, std::int32_t time_shape, double raster) {
  std::shared_ptr<const Waveform>& made = waveforms_[{shape, time_shape}];
  if (!made) made = with_areas(times(time_shape, values(shape)->size(), raster), *values(shape));
  return made;
}

std::shared_ptr<const Waveform> Shapes::flat_top(double from, double until) {
  std::shared_ptr<const Waveform>& made = flat_tops_[{from, until}];
  if (!made) made = with_areas({from, until}, {1, 1});
  return made;
}

std::shared_ptr<const PulseShape> Shapes::pulse(std::int32_t magnitude, std::int32_t phase, std::int32_t time_shape,
                                                double raster) {
  std::shared_ptr<const PulseShape>& kept = pulses_[{magnitude, phase, time_shape}];
  if (kept) return kept;
  const std::vector<double>& sizes = *values(magnitude);
  const std::vector<double>& turns = *values(phase);
  if (turns.size() != sizes.size())
    throw Error("the Pulseq sequence is damaged: shapes {} and {} of a pulse differ in length", magnitude, phase);
  PulseShape made{times(time_shape, sizes.size(), raster)};
  made.duration = made.times.back() + (time_shape > 0 ? 0 : raster / 2);
  std::complex<double> integral = 0;
  double largest = 0;
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    made.values.push_back(sizes[i] * std::polar(1.0, two_pi * turns[i]));
    largest = std::max(largest, std::abs(sizes[i]));
    if (time_shape <= 0) integral += raster * made.values[i];
    if (time_shape > 0 && i > 0)
      integral += (made.times[i] - made.times[i - 1]) * (made.values[i] + made.values[i - 1]) / 2.0;
  }
  const auto is_peak = [&](double size) { return std::abs(size) >= 0.99999 * largest; };
  const std::size_t first = std::ranges::find_if(sizes, is_peak) - sizes.begin();
  const std::size_t last = sizes.rend() - std::find_if(sizes.rbegin(), sizes.rend(), is_peak) - 1;
  made.centre = (made.times[first] + made.times[last]) / 2;
  made.phase = std::arg(made.values[first] + made.values[last]);
  made.area = std::abs(integral);
  made.bandwidth_hz = largest / made.area;
  return kept = std::make_shared<PulseShape>(std::move(made));
}

}  // namespace mrirecon::pulseq
