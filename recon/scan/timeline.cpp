#include "recon/scan/timeline.hpp"

#include <algorithm>
#include <numeric>

#include "recon/scan/shots.hpp"

namespace mrirecon {
namespace {

/// An image's readouts in the order acquired, less the calibration lines that have joined it.
Readouts imaging_among(const ScanSource& source, Readouts readouts) {
  std::erase_if(readouts, [&](Index i) { return !is_imaging(source.index[i]); });
  return readouts;
}

const AcquisitionHeader& first_imaging(const ScanSource& source, const Readouts& readouts) {
  return source.index[*std::ranges::find_if(readouts, [&](Index i) { return is_imaging(source.index[i]); })];
}

/// The mean of the steps near the median, which evens out the ticks and passes over a pause.
std::optional<double> usual_step(std::vector<double> steps) {
  if (steps.empty()) return std::nullopt;
  std::ranges::sort(steps);
  const double median = steps[(steps.size() - 1) / 2];
  std::erase_if(steps, [&](double each) { return std::abs(each - median) > 1 + 0.1 * median; });
  if (!(median > 0)) return std::nullopt;
  return std::accumulate(steps.begin(), steps.end(), 0.0) / static_cast<double>(steps.size());
}

/// The ticks for one step of a counter, among the images that differ from a slice's first in that counter alone.
template <class Ticks>
std::optional<double> ticks_along(const ScanSource& source, const Slice& slice, std::uint16_t FrameKey::*counter,
                                  const Ticks& ticks) {
  std::vector<double> steps;
  auto last = slice.images.begin();
  for (auto image = std::next(last); image != slice.images.end(); ++image) {
    FrameKey expected = last->first;
    expected.*counter = image->first.*counter;
    if (image->first != expected) continue;
    steps.push_back(
        static_cast<double>(ticks(first_imaging(source, last->second), first_imaging(source, image->second))) /
        (image->first.*counter - last->first.*counter));
    last = image;
  }
  return usual_step(std::move(steps));
}

/// MRD does not define the tick. Siemens' is known, and one of the usual ones is believed where it makes the step
/// between repetitions or between lines, or the time for all slices, equal to the TR.
std::optional<double> find_tick_ms(const ScanSource& source, const Readouts& lines, std::vector<double> volume_ticks) {
  if (source.header.is_siemens()) return 2.5;
  std::vector<double> steps;
  for (std::size_t i = 1; i < lines.size(); ++i)
    steps.push_back(static_cast<double>(source.index[lines[i]].time_stamp) - source.index[lines[i - 1]].time_stamp);
  const double tr_ms = source.header.positive("TR").value_or(0);
  volume_ticks.insert(volume_ticks.begin() + 1, usual_step(steps).value_or(0));
  for (const double ticks : volume_ticks) {
    for (const double tick_ms : {1.0, 2.5, 1e-3}) {
      if (std::abs(ticks * tick_ms - tr_ms) < 0.02 * tr_ms) return tick_ms;
    }
  }
  return std::nullopt;
}

std::vector<double> slice_times_ms(const ScanSource& source, const ScanLayout& layout, double tick_ms) {
  const std::uint32_t origin = source.index[layout.roles.imaging.front()].time_stamp;
  std::vector<double> times;
  for (const Slice& slice : layout.slices) {
    const auto image = slice.images.find(layout.frames.front());
    if (image == slice.images.end()) return {};
    times.push_back(tick_ms * static_cast<double>(ticks_between(source.header, origin,
                                                                first_imaging(source, image->second).time_stamp)));
  }
  const auto ends = std::ranges::minmax(times);
  if (ends.min == ends.max) return {};
  for (double& time : times) time -= ends.min;
  return times;
}

bool varies(const std::vector<double>& times) {
  return std::ranges::adjacent_find(times, std::not_equal_to<>()) != times.end();
}

}  // namespace

Index ticks_between(const ScanHeader& header, std::uint32_t from, std::uint32_t to) {
  constexpr Index day = Index{86400} * 400;
  const Index ticks = Index{to} - from;
  return header.is_siemens() && ticks < -day / 2 ? ticks + day : ticks;
}

std::optional<double> Timeline::frame_step_ms(std::span<const FrameKey> frames) const {
  if (frames.size() < 2) return std::nullopt;
  const bool is_cine = frames[1].phase != frames[0].phase;
  const auto counter = is_cine ? &FrameKey::phase : &FrameKey::repetition;
  const int stride = frames[1].*counter - frames[0].*counter;
  for (std::size_t i = 1; i < frames.size(); ++i) {
    FrameKey expected = frames[i - 1];
    expected.*counter += stride;
    if (frames[i] != expected) return std::nullopt;
  }
  const std::optional<double>& step_ms = is_cine ? phase_ms : repetition_ms;
  return step_ms ? std::optional(stride * *step_ms) : std::nullopt;
}

Timeline read_timeline(const ScanSource& source, const ScanLayout& layout) {
  const Slice& slice = layout.slices.front();
  const Readouts lines = imaging_among(source, slice.images.begin()->second);
  const auto repetition_ticks = ticks_along(
      source, slice, &FrameKey::repetition,
      [&](const auto& from, const auto& to) { return ticks_between(source.header, from.time_stamp, to.time_stamp); });
  const auto phase_ticks = ticks_along(source, slice, &FrameKey::phase, [](const auto& from, const auto& to) {
    return Index{to.physiology_stamps[0]} - from.physiology_stamps[0];
  });
  const std::optional<double> tr_ms = source.header.positive("TR");
  std::vector<double> starts = slice_times_ms(source, layout, 1);
  std::ranges::sort(starts);
  const auto groups = static_cast<double>(std::unique(starts.begin(), starts.end()) - starts.begin());
  const double all_slices =
      layout.epi && groups > 1 ? starts[static_cast<std::size_t>(groups) - 1] * groups / (groups - 1) : 0;
  Timeline timeline{find_tick_ms(source, lines, {repetition_ticks.value_or(0), all_slices})};
  if (timeline.tick_ms) {
    if (slice.phase_ticks > 0 || phase_ticks)
      timeline.phase_ms = (slice.phase_ticks > 0 ? slice.phase_ticks : phase_ticks.value_or(0)) * *timeline.tick_ms;
    if (layout.grid.image.z == 1) timeline.slice_ms = slice_times_ms(source, layout, *timeline.tick_ms);
  }
  if (timeline.tick_ms && repetition_ticks) {
    const double step_ms = *repetition_ticks * *timeline.tick_ms;
    timeline.repetition_ms = tr_ms && std::abs(step_ms - *tr_ms) <= *timeline.tick_ms ? *tr_ms : step_ms;
  } else if (!repetition_ticks && (layout.epi || lines.size() == 1)) {
    // Without time stamps the TR is all that there is, and it is the step only where one shot makes an image.
    timeline.repetition_ms = tr_ms;
  }
  return timeline;
}

std::optional<EchoTrain> read_echo_train(const ScanSource& source, const ScanLayout& layout) {
  if (!layout.epi || (layout.has_stored_kx && !source.header.echo_spacing_ms)) return std::nullopt;
  std::optional<Index> blip;
  for (const auto& image : layout.slices.front().images) {
    const Readouts lines = imaging_among(source, image.second);
    if (lines.size() < 2) continue;
    // An image that is solved from opposite blips is not displaced either way.
    if (has_opposite_blips(source, split_into_shots(source, lines))) return std::nullopt;
    const Index own = Index{source.index[lines[1]].counters.line} - source.index[lines[0]].counters.line;
    if (own == 0 || own != blip.value_or(own)) return std::nullopt;
    blip = own;
  }
  if (!blip) return std::nullopt;
  EchoTrain train{(*blip > 0) == (layout.field_factor > 0)};
  if (const double spacing_ms = source.header.line_spacing_ms(layout.roles.encoding_space); spacing_ms > 0) {
    train.effective_spacing_ms = spacing_ms * static_cast<double>(layout.grid.transform.y) /
                                 static_cast<double>(std::abs(*blip) * layout.grid.image.y);
  }
  return train;
}

std::optional<double> pixel_bandwidth_hz(const ScanSource& source, const ScanLayout& layout) {
  const AcquisitionHeader& readout = source.index[layout.roles.imaging.front()];
  if (!layout.cartesian || !(readout.dwell_us > 0 && readout.dwell_us < 1e6)) return std::nullopt;
  // An asymmetric echo has fewer samples than the matrix, and a line that is sampled on its ramps has more.
  return 1e6 / readout.dwell_us /
         static_cast<double>(std::max(layout.grid.encoded.x, layout.epi ? readout.kept_samples() : 1));
}

void assign_contrast_times(ScanHeader& header, const ScanLayout& layout, bool inversions_are_given) {
  const CounterLimits& promised = header.encodings[layout.roles.encoding_space].limits;
  const auto count = [&](std::uint16_t FrameKey::*counter) {
    return Index{std::ranges::max(layout.frames, {}, counter).*counter} + 1;
  };
  const Index contrasts = std::max(count(&FrameKey::contrast), promised.contrast + 1);
  const Index sets = std::max(count(&FrameKey::set), promised.set + 1);
  const std::vector<double>& inversions = header.inversion_times_ms;
  const bool contrasts_are_echoes = std::ssize(header.echo_times_ms) >= contrasts && varies(header.echo_times_ms);
  // Siemens lists a TI whether or not the sequence inverts. Unused, it mostly keeps its first value of 300 ms.
  const bool may_be_left_over = header.is_siemens() && !inversions_are_given && !layout.has_stated_times &&
                                !header.user_number(ScanHeader::inversion_is_on);

  using enum TimesFollow;
  if (varies(inversions) && sets > 1 && (contrasts == 1 || contrasts_are_echoes)) {
    header.inversions_follow = set;
  } else if (varies(inversions) && contrasts > 1 && !(may_be_left_over && contrasts_are_echoes)) {
    header.inversions_follow = contrast;
  } else if (inversions.empty() || inversions[0] <= 0) {
    header.inversions_follow = nothing;
  } else {
    const bool is_unused = inversions[0] == 300 || inversions[0] >= header.positive("TR").value_or(INFINITY);
    header.inversions_follow = may_be_left_over && is_unused ? nothing : scan;
  }
  // One TE serves all contrasts only if something else tells them apart. Otherwise the later echoes' times are missing.
  const bool differ_otherwise = header.inversions_follow == contrast || header.diffusion_counter == "contrast";
  header.echoes_follow = header.echo_times_ms.size() == 1 && differ_otherwise ? scan : contrast;
}

}  // namespace mrirecon
