#include "recon/operators/off_resonance.hpp"

#include <algorithm>

#include "primitives/core/for_each.hpp"
#include "primitives/vector/vector_bodies.hpp"
#include "recon/operators/field_bodies.hpp"
#include "recon/scan/limits.hpp"

namespace mrirecon {
namespace {

FieldHistogram histogram_of(std::span<const float> map, double centre_hz, double range_hz, double duration_s) {
  // Frequencies a sixth of a cycle apart over the readout stand for all between them.
  const Index bins = static_cast<Index>(6 * range_hz * duration_s) + 17;
  // No frequency is left without weight, or the few voxels that have it could be far enough off to upset the solver.
  constexpr double floor = 0.03;
  FieldHistogram histogram{range_hz / static_cast<double>(bins - 1),
                           std::vector<double>(bins, floor / static_cast<double>(bins))};
  const double per_hz = range_hz > 0 ? 1 / histogram.step_hz : 0;
  for (const float value : map) {
    const double bin = (value - centre_hz) * per_hz + static_cast<double>(bins) / 2;
    histogram.shares[std::clamp<Index>(static_cast<Index>(bin), 0, bins - 1)] +=
        (1 - floor) / static_cast<double>(map.size());
  }
  return histogram;
}

void grow(Device& device, Buffer<Complex>& buffer, Index size) {
  if (buffer.size() >= size) return;
  buffer = {};
  buffer = Buffer<Complex>(device, size);
}

}  // namespace

OffResonance::OffResonance(const Batch& batch, Context& context)
    : device_(context.device),
      journal_(context.journal),
      map_(batch.off_resonance_hz),
      exact_(context.options.fourier == FourierMethod::exact),
      accuracy_(context.options.accuracy),
      off_resonance_hz_(device_, map_),
      phases_(device_, std::ssize(map_)) {
  const auto span = [&](const Frame& frame) {
    const auto ends = std::ranges::minmax(frame.sampling->times_s);
    first_s_ = std::min<double>(first_s_, ends.min);
    last_s_ = std::max<double>(last_s_, ends.max);
  };
  std::ranges::for_each(batch.frames, span);
  span(batch.calibration());
  const auto ends = std::ranges::minmax(map_);
  const double range_hz = double{ends.max} - ends.min;
  centre_hz_ = ends.min + range_hz / 2;
  journal_.note("field_range_hz", range_hz);
  journal_.note("readout_ms", 1000 * (last_s_ - first_s_));
  Index jumps = 0;
  for (Index i = 1; i < std::ssize(map_); ++i)
    jumps += i % batch.shape.x > 0 && std::abs(map_[i] - map_[i - 1]) * (last_s_ - first_s_) > 1 ? 1 : 0;
  if (10 * jumps > std::ssize(map_)) {
    journal_.warn(
        "field noise",
        "the field map is noisy, which spoils the image even from outside the object; smooth it, or mask it with NaN");
  }
  if (exact_) return;
  if (!(range_hz * (last_s_ - first_s_) <= limits::field_cycles)) {
    throw Error(
        "the field map spans {:.4g} Hz and the readout {:.3g} ms, which is past the limit of {} cycles; check "
        "--field-units and --dwell, and mask any outliers with NaN",
        range_hz, 1000 * (last_s_ - first_s_), limits::field_cycles);
  }
  histogram_ = histogram_of(map_, centre_hz_, range_hz, last_s_ - first_s_);
  forward_ = design(histogram_, accuracy_);
  journal_.note("field_terms", forward_.segments.terms());
}

OffResonance::Table OffResonance::design(const FieldHistogram& histogram, double accuracy) const {
  Table table{design_segments(histogram, first_s_, last_s_, accuracy), {}};
  table.weights = to_device(device_, table.segments.weights);
  return table;
}

void OffResonance::weigh(const Table& table, Index term, const Fourier& fourier, double centre_hz) {
  const Segments& segments = table.segments;
  grow(device_, weights_, fourier.sampling().size());
  for_each(device_, fourier.sampling().size(), 1,
           field::TermWeights{fourier.times_s(), table.weights.data() + term * segments.points(), segments.points(),
                              segments.first_s, 1 / segments.step_s, centre_hz, weights_.data()});
}

void OffResonance::turn(double centre_hz, double seconds, Complex* phases) {
  for_each(device_, std::ssize(map_), 1, field::TermPhases{off_resonance_hz_.data(), centre_hz, seconds, phases});
}

void OffResonance::make_room(const Fourier& fourier, Index channels) {
  grow(device_, samples_, channels * fourier.sampling().size());
  grow(device_, images_, channels * std::ssize(map_));
}

ExactSum& OffResonance::exact_sum(const Fourier& fourier, Direction direction) {
  const Sampling& sampling = fourier.sampling();
  std::unique_ptr<ExactSum>& sum = exact_sums_[{fourier.shared_sampling(), direction}];
  if (sum) return *sum;
  Trajectory points(sampling.size());
  for (Index i = 0; i < sampling.size(); ++i) {
    for (int axis = 0; axis < 3; ++axis)
      points[i][axis] = static_cast<float>(sampling.cycles(i)[axis] / static_cast<double>(sampling.shape[axis]));
  }
  return *(sum = plan_exact_sum(device_, {sampling.shape, points, direction, map_, sampling.times_s}));
}

void OffResonance::forward(Fourier& fourier, const Complex* images, Complex* samples, Index channels) {
  if (exact_) return exact_sum(fourier, Direction::forward).apply(images, samples, channels);
  const Index count = fourier.sampling().size();
  make_room(fourier, channels);
  device_.zero(samples, channels * count * sizeof(Complex));
  for (Index term = 0; term < forward_.segments.terms(); ++term) {
    weigh(forward_, term, fourier, centre_hz_);
    turn(centre_hz_, forward_.segments.times_s[term], phases_.data());
    for_each(device_, phases_.size(), channels, field::Multiply<false, false>{phases_.data(), images, images_.data()});
    fourier.forward(images_.data(), samples_.data(), channels);
    for_each(device_, count, channels, field::Multiply<false, true>{weights_.data(), samples_.data(), samples});
  }
}

void OffResonance::adjoint(Fourier& fourier, const Complex* samples, Complex* images, Index channels) {
  if (exact_) return exact_sum(fourier, Direction::inverse).apply(samples, images, channels);
  make_room(fourier, channels);
  device_.zero(images, channels * phases_.bytes());
  for (Index term = 0; term < forward_.segments.terms(); ++term) {
    weigh(forward_, term, fourier, centre_hz_);
    turn(centre_hz_, forward_.segments.times_s[term], phases_.data());
    for_each(device_, fourier.sampling().size(), channels,
             field::Multiply<true, false>{weights_.data(), samples, samples_.data()});
    fourier.adjoint(samples_.data(), images_.data(), channels);
    for_each(device_, phases_.size(), channels, field::Multiply<true, true>{phases_.data(), images_.data(), images});
  }
}

Index OffResonance::toeplitz_terms() {
  if (normal_.segments.terms() == 0) normal_ = design(histogram_.of_differences(), accuracy_);
  return normal_.segments.terms();
}

Buffer<Complex> OffResonance::toeplitz_phases() {
  journal_.note("toeplitz_terms", toeplitz_terms());
  Buffer<Complex> phases(device_, toeplitz_terms() * phases_.size());
  for (Index term = 0; term < toeplitz_terms(); ++term)
    turn(centre_hz_, normal_.segments.times_s[term], phases.data() + term * phases_.size());
  return phases;
}

void OffResonance::set_kernels(Fourier& fourier, Toeplitz& toeplitz, Index first) {
  Buffer<float> factors(device_, fourier.sampling().size());
  fourier.set_kernels(toeplitz, first, toeplitz_terms(), [&](Index term) {
    weigh(normal_, term, fourier, 0);
    for_each(device_, factors.size(), 1, vector::RealPart{weights_.data(), factors.data()});
    return factors.data();
  });
}

Frame OffResonance::demodulated(Fourier& fourier, const Frame& frame, Device& host) {
  Frame result{frame.sampling, frame.channels, Buffer<Complex>(host, frame.channels * frame.size()), frame.noise_gain};
  Buffer<Complex> samples(device_, fourier.run() * frame.size());
  Buffer<Complex> corrected(device_, fourier.run() * phases_.size());
  for (Index first = 0; first < frame.channels; first += fourier.run()) {
    const Index count = std::min(fourier.run(), frame.channels - first);
    const Index size = count * frame.size();
    make_room(fourier, count);
    device_.copy(samples.data(), frame.samples.data() + first * frame.size(), size * sizeof(Complex));
    for_each(device_, frame.size(), count, vector::Weigh{samples.data(), fourier.adjoint_weights()});
    adjoint(fourier, samples.data(), corrected.data(), count);
    fourier.adjoint(samples.data(), images_.data(), count);
    for_each(device_, count * phases_.size(), 1,
             vector::Blend<Complex>{corrected.data(), 1, images_.data(), -1, corrected.data()});
    fourier.forward(corrected.data(), samples_.data(), count);
    device_.copy(samples.data(), frame.samples.data() + first * frame.size(), size * sizeof(Complex));
    for_each(device_, size, 1, vector::Blend<Complex>{samples.data(), 1, samples_.data(), 1, samples.data()});
    device_.copy(result.samples.data() + first * frame.size(), samples.data(), size * sizeof(Complex));
  }
  return result;
}

void OffResonance::rewind(Complex* images, Index count, double seconds) {
  if (seconds == 0) return;
  turn(0, seconds, phases_.data());
  for_each(device_, phases_.size(), count, field::Multiply<true, false>{phases_.data(), images, images});
}

std::unique_ptr<OffResonance> plan_off_resonance(const Batch& batch, Context& context) {
  return context.timed(
      "plan", [&] { return batch.off_resonance_hz.empty() ? nullptr : std::make_unique<OffResonance>(batch, context); });
}

}  // namespace mrirecon
