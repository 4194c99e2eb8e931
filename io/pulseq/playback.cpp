#include "io/pulseq/playback.hpp"

#include <algorithm>
#include <map>

#include "primitives/core/error.hpp"
#include "recon/scan/limits.hpp"

namespace mrirecon::pulseq {
namespace {

Vector rotated(const Sequence& sequence, std::int32_t rotation, const Vector& v) {
  if (rotation == no_event) return v;
  const Triple<Vector>& columns = sequence.rotations[rotation];
  return step(step(step({}, v.x, columns.x), v.y, columns.y), v.z, columns.z);
}

/// `quantity(gradient)` for the three axes of a block.
template <class Quantity>
Vector along_axes(const Sequence& sequence, const Block& block, std::int32_t rotation, const Quantity& quantity) {
  Vector v{};
  for (int axis = 0; axis < 3; ++axis) {
    if (block.gradients[axis] != no_event) v[axis] = quantity(sequence.gradients[block.gradients[axis]]);
  }
  return rotated(sequence, rotation, v);
}

class Player {
 public:
  explicit Player(Playback& playback) : out_(playback), sequence_(playback.sequence) {}

  void reset_labels() { now_.labels = {}; }

  void play(std::int32_t number) {
    const Block& block = sequence_.blocks[now_.block = number];
    apply_extensions(block);
    const bool has_pulse = block.pulse != no_event;
    const bool pulse_is_first =
        has_pulse && (block.adc == no_event || sequence_.pulses[block.pulse].centre < sequence_.adcs[block.adc].delay);
    if (pulse_is_first) apply_pulse(block);
    if (block.adc != no_event) {
      out_.windows.push_back(now_);
      now_.first_sample += sequence_.adcs[block.adc].samples;
      for (std::size_t i = 0; i < label_names.size(); ++i)
        out_.used_labels[i] = out_.used_labels[i] || now_.labels.values[i] != 0;
    }
    if (has_pulse && !pulse_is_first) apply_pulse(block);
    now_.k = step(now_.k, 1, area_until(block, INFINITY));
    now_.dephasing_time += block.duration;
    out_.duration = now_.time += block.duration;
  }

 private:
  [[nodiscard]] Vector area_until(const Block& block, double time) const {
    return along_axes(sequence_, block, now_.rotation, [&](const Gradient& each) { return each.area_until(time); });
  }

  /// A block's labels are all set before any is incremented.
  void apply_extensions(const Block& block) {
    now_.rotation = no_event;
    for (const bool increments : {false, true}) {
      int links = 0;
      for (std::int32_t place = block.extension; place != no_event; place = sequence_.extensions[place].next) {
        if (++links > 64) throw Error("the Pulseq sequence is damaged: a block's chain of extensions does not end");
        const Extension& link = sequence_.extensions[place];
        std::int32_t& label = now_.labels[link.label];
        if (link.kind == Extension::sets_label && !increments) label = link.value;
        if (link.kind == Extension::increments_label && increments)
          label = static_cast<std::int32_t>(std::clamp<Index>(Index{label} + link.value, -INT32_MAX, INT32_MAX));
        if (link.kind == Extension::rotates) now_.rotation = link.value;
        if (link.kind == Extension::soft_delay) out_.has_soft_delays = true;
      }
    }
  }

  /// Of selective inversions, the nearest is taken for the slice's own.
  [[nodiscard]] std::optional<double> inverted_at(const Vector& offset) const {
    if (slices_inverted_at_.empty()) return all_inverted_at_;
    const auto apart = [&](const auto& slice) {
      return distance({slice.first[0], slice.first[1], slice.first[2]}, offset);
    };
    return std::max(std::ranges::min_element(slices_inverted_at_, {}, apart)->second, all_inverted_at_.value_or(0));
  }

  void apply_pulse(const Block& block) {
    const Pulse& pulse = sequence_.pulses[block.pulse];
    const double time = now_.time + pulse.centre;
    const Vector area = area_until(block, pulse.centre);
    const Vector gradient =
        along_axes(sequence_, block, now_.rotation, [&](const Gradient& each) { return each.value_at(pulse.centre); });
    // Under 1 kHz/m nothing is selected.
    const Vector offset =
        dot(gradient, gradient) > 1e6 ? step({}, pulse.frequency_hz / dot(gradient, gradient), gradient) : Vector{};
    if (pulse.use == PulseUse::inversion && dot(gradient, gradient) <= 1e6) all_inverted_at_ = time;
    if (pulse.use == PulseUse::inversion && dot(gradient, gradient) > 1e6) {
      if (slices_inverted_at_.size() > 1024) throw Error("the sequence inverts more than the limit of 1024 slices");
      slices_inverted_at_[{offset.x, offset.y, offset.z}] = time;
    }
    if (pulse.use == PulseUse::excitation) {
      now_.excitation = static_cast<std::int32_t>(out_.excitations.size());
      now_.refocusings = 0;
      now_.k = step({}, -1, area);
      now_.dephasing_time = -pulse.centre;
      now_.phase = pulse.phase;
      out_.excitations.push_back({time, now_.block, gradient, time - inverted_at(offset).value_or(time), offset});
    } else if (pulse.use == PulseUse::refocusing && now_.excitation != no_event) {
      ++now_.refocusings;
      now_.k = step(step({}, -1, now_.k), -2, area);
      now_.dephasing_time = -now_.dephasing_time - 2 * pulse.centre;
      // The magnetisation lies a quarter turn from the exciting field, and is mirrored in the refocusing one. Near the
      // CPMG condition an echo train holds it in place.
      if (std::abs(std::cos(now_.phase - pulse.phase)) > 0.2) now_.phase = 2 * pulse.phase - now_.phase + two_pi / 2;
      Excitation& excitation = out_.excitations.back();
      if (now_.refocusings == 1 && std::abs(dot(gradient, excitation.gradient)) <= 1e-3 * dot(gradient, gradient))
        excitation.offset_m = step(excitation.offset_m, 1, offset);
    }
  }

  Playback& out_;
  const Sequence& sequence_;
  Window now_{.excitation = no_event};
  std::optional<double> all_inverted_at_;
  std::map<std::array<double, 3>, double> slices_inverted_at_;
};

}  // namespace

Playback::Playback(Sequence played, Index passes) : sequence(std::move(played)) {
  if (passes * std::ssize(sequence.blocks) > 4 * limits::sequence_blocks)
    throw Error("the scan repeats its sequence past the limit of {} blocks", 4 * limits::sequence_blocks);
  Player player(*this);
  Index repetitions = 0;
  for (Index pass = 0; pass < passes; ++pass) {
    const std::size_t earlier = windows.size();
    player.reset_labels();
    for (std::int32_t block = 0; block < std::ssize(sequence.blocks); ++block) player.play(block);
    // Each pass counts its repetitions on from those of the one before.
    const Index first = repetitions;
    for (Window& window : std::span(windows).subspan(uses(Label::repetition) ? earlier : windows.size())) {
      std::int32_t& label = window.labels[Label::repetition];
      label = static_cast<std::int32_t>(std::min<Index>(first + label, INT32_MAX));
      repetitions = std::max(repetitions, Index{label} + 1);
    }
  }
}

void Playback::trace(const Window& window, Index first, std::span<Vector> k) const {
  const Adc& adc = adc_of(window);
  std::ranges::fill(k, window.k);
  for (int axis = 0; axis < 3; ++axis) {
    const std::int32_t place = sequence.blocks[window.block].gradients[axis];
    if (place == no_event) continue;
    Vector along{};
    along[axis] = 1;
    along = rotated(sequence, window.rotation, along);
    std::size_t corner = 0;
    for (Index i = 0; i < std::ssize(k); ++i)
      k[i] =
          step(k[i], sequence.gradients[place].area_until(adc.time_of(static_cast<double>(first + i)), corner), along);
  }
}

bool Playback::is_multiband(const Excitation& excitation) const {
  const Block& block = sequence.blocks[excitation.block];
  const Pulse& pulse = sequence.pulses[block.pulse];
  const PulseShape& shape = *pulse.shape;
  const auto strength_at = [&](double time) {
    return distance(along_axes(sequence, block, no_event, [&](const Gradient& each) { return each.value_at(time); }),
                    {});
  };
  const double strength = strength_at(pulse.centre);
  const Index count = std::ssize(shape.values);
  const Index stride = ceil_div(count, 512);
  // Only under a constant gradient is the pulse's spectrum its slice profile.
  for (Index i = 0; i < count; i += stride) {
    if (count < 16 || !(std::abs(strength_at(pulse.delay + shape.times[i]) / strength - 1) < 0.05)) return false;
  }
  // The profile is taken over 15 cm to either side, as far as the samples resolve it.
  constexpr Index places = 600;
  const Index taken = count / stride;
  const double reach_hz = std::min(0.15 * strength, 0.5 * static_cast<double>(taken) / shape.duration);
  std::vector<std::complex<double>> profile(2 * places + 1);
  for (Index i = 0; i < count; i += stride) {
    const std::complex<double> turn = std::polar(1.0, two_pi * reach_hz * shape.times[i] / places);
    std::complex<double> term = shape.values[i] * std::polar(1.0, -two_pi * reach_hz * shape.times[i]);
    for (std::complex<double>& sum : profile) sum += std::exchange(term, term * turn);
  }
  const double peak = std::abs(std::ranges::max(profile, {}, [](const auto& value) { return std::norm(value); }));
  int bands = 0;
  bool is_inside = false;
  for (const std::complex<double>& value : profile) {
    if (!is_inside && std::abs(value) > 0.6 * peak) ++bands;
    is_inside = std::abs(value) > (is_inside ? 0.15 : 0.6) * peak;
  }
  return bands > 1;
}

}  // namespace mrirecon::pulseq
