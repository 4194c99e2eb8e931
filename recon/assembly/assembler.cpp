#include "recon/assembly/assembler.hpp"

#include <algorithm>
#include <bit>

#include "primitives/core/error.hpp"
#include "primitives/core/simd.hpp"
#include "recon/assembly/averages.hpp"
#include "recon/assembly/echo_phases.hpp"
#include "recon/assembly/empty_directions.hpp"
#include "recon/assembly/epi_lines.hpp"
#include "recon/assembly/gather.hpp"
#include "recon/assembly/local_loss.hpp"
#include "recon/scan/shots.hpp"

namespace mrirecon {
namespace {

/// A thread passes over this many values at a time.
constexpr Index pass_values = 4096;

float largest_part(const Complex* values, Index size) {
  // Magnitudes are ordered as their bits are, which puts NaN above all numbers.
  const auto* parts = reinterpret_cast<const float*>(values);
  std::int32_t largest = 0;
#pragma omp parallel for reduction(max : largest)
  for (Index first = 0; first < size; first += pass_values) {
    const Index end = 2 * std::min(first + pass_values, size);
    std::int32_t own = 0;
    simd::dispatch([&]<int Lanes>() {
      std::int32_t most = 0;
      for (Index i = 2 * first; i < end; ++i) most = std::max(most, std::bit_cast<std::int32_t>(parts[i]) & INT32_MAX);
      own = most;
    });
    largest = std::max(largest, own);
  }
  return std::isnan(std::bit_cast<float>(largest)) ? INFINITY : std::bit_cast<float>(largest);
}

/// A power of two, so that scaling by it changes no digit.
float unit_gain(float largest) { return std::isnormal(largest) ? std::ldexp(1.0F, -std::ilogb(largest)) : 1.0F; }

void multiply(Complex* values, Index size, float gain, bool conjugate) {
  const float imaginary_gain = conjugate ? -gain : gain;
#pragma omp parallel for
  for (Index i = 0; i < size; ++i) values[i] = {values[i].re * gain, values[i].im * imaginary_gain};
}

void multiply(Frame& frame, float gain, bool conjugate) {
  multiply(frame.samples.data(), frame.size() * frame.channels, gain, conjugate);
  for (Frame& average : frame.averages) multiply(average, gain, conjugate);
  for (Frame& shot : frame.shots) multiply(shot, gain, conjugate);
  for (Frame& navigator : frame.navigators) multiply(navigator, gain, conjugate);
}

float largest_part(const Frame& frame) { return largest_part(frame.samples.data(), frame.size() * frame.channels); }

void warn_of_empty_directions(const Sampling& trajectory, Journal& journal) {
  const char* topic = "empty directions";
  if (journal.warnings.contains(topic)) return;
  if (const std::optional<double> degrees = empty_directions(trajectory)) {
    journal.warn(topic,
                 fmt::format("an image has no samples in a sector of k-space about {:.0f} degrees wide, so it may "
                             "be blurred, streaked or aliased; the scan was cut short, has too few readouts in a "
                             "frame, or uses partial Fourier, which is corrected only for Cartesian and EPI lines",
                             *degrees));
  }
}

}  // namespace

Assembler::Assembler(ScanSource& scan, const ScanLayout& scan_layout, const Settings& settings, Journal& notes)
    : source(scan), layout(scan_layout), journal(notes), settings_(settings) {
  if (layout.epi) describe_epi_window(source, layout, journal);
  if (layout.epi || layout.is_stored_echo_train) epi_.emplace(source, layout, journal, settings.profile_maps);
}

const std::optional<Whitening>& Assembler::whitening() {
  // Later calls write nothing, since other assemblers make them from their own threads.
  if (has_measured_noise_) return whitening_;
  whitening_ = measure_noise(source, layout, settings_.noise, settings_.noise_dwell_us, journal);
  has_measured_noise_ = true;
  journal.note("whitened", whitening_.has_value());
  return whitening_;
}

Frame Assembler::gather(const Readouts& readouts, std::span<const float> shares, bool timed) {
  FrameReader reader(source, layout, readouts, shares);
  Frame frame;
  if (!layout.cartesian) {
    frame = gather_trajectory(*host_, reader, timed, journal,
                              epi_ ? epi_->of(reader, readouts, nullptr) : std::vector<LinePhase>());
  } else if (epi_ && is_echo_planar(source, layout, epi_->shots(), readouts)) {
    frame = gather_epi_lines(*host_, reader, *epi_, timed);
  } else {
    frame = gather_lines(*host_, reader, timed);
    if (!epi_ && layout.corrections.echo_phases == Correction::automatic)
      correct_echo_phases(*host_, reader, frame, journal);
  }
  frame.reversed = source.index[readouts.front()].has_any(Flag::reversed);
  if (!reader.spiked().empty()) {
    for (const Index readout : reader.spiked()) {
      if (spiked_.insert(readout).second) journal.count("readouts_with_spikes");
    }
    journal.warn("spikes",
                 "some samples dwarf all around them, and are taken for spikes and removed; --spikes none keeps them");
  }
  return frame;
}

std::vector<Frame> Assembler::gather_alike(std::span<const Readouts> averages) {
  std::vector<Frame> frames;
  for (const Readouts& average : averages) {
    frames.push_back(gather(average, {}));
    if (*frames.back().sampling != *frames.front().sampling) return {};
    frames.back().sampling = frames.front().sampling;
  }
  return frames;
}

Frame Assembler::gather_averages(const Readouts& readouts, std::span<const float> shares, Purpose purpose) {
  if (!shares.empty() || layout.corrections.average_phases == Correction::none) return gather(readouts, shares);
  const std::vector<Readouts> split = split_averages(source, readouts);
  if (split.empty()) return gather(readouts, {});
  const std::vector<Readouts> common = on_common_lines(source, split);
  std::vector<Frame> averages = gather_alike(common);
  if (averages.empty()) {
    if (!layout.cartesian && loss_at_centre(source, layout, split) > 0.15) {
      throw Error(
          "the averages differ in phase and in trajectory, so they would cancel; give --axis average=set to keep them "
          "apart, or --average-phases none to add them as they are");
    }
    return gather(readouts, {});
  }

  // A loss of this much power dims the image by half a percent.
  const double loss = loss_by_averaging(averages);
  // A small part that cancels may be tissue, or an artefact that is meant to. It counts if it is dimmed by a tenth.
  if (loss <= 0.01 && purpose == Purpose::image && !journal.warnings.contains("local cancelling") &&
      local_loss_by_averaging(*host_, averages) > 0.19) {
    journal.warn("local cancelling",
                 "a small part of the image has opposing phases in the averages, and is darkened in their mean; if it "
                 "is tissue and no artefact, give --axis average=set to keep the averages apart");
  }
  if (loss > 0.01) journal.note_largest("loss_by_averaging", loss);
  if (loss > 0.01 && !settings_.keeps_averages) {
    journal.warn("averages",
                 "the averages differ in phase, so their mean in k-space loses signal; give --axis average=set");
  }
  if (!(loss > 0.01 && settings_.keeps_averages))
    return common == split ? mean_of(std::move(averages)) : gather(readouts, {});

  if (common != split) {
    const std::vector<Readouts> whole = whole_averages(source, split);
    if (purpose == Purpose::image && whole.size() < split.size())
      journal.warn("short average", "the averages differ in phase, so those that lack some lines are left out");
    averages.clear();
    if (purpose == Purpose::image && whole.size() > 1) averages = gather_alike(whole);
    if (averages.empty()) return gather(std::ranges::max(split, {}, &Readouts::size), {});
  }
  Frame first = std::move(averages.front());
  averages.erase(averages.begin());
  if (purpose == Purpose::image) first.averages = std::move(averages);
  return first;
}

Frame Assembler::gather_image(const Slice& slice, const FrameKey& key) {
  const Readouts& readouts = slice.images.at(key);
  const std::vector<Readouts> shots =
      settings_.keeps_shots ? shots_kept_apart(source, layout, slice, key, settings_.timed) : std::vector<Readouts>();
  if (shots.empty()) return gather_averages(readouts, slice.shares_of(key), Purpose::image);
  Frame frame = gather(readouts, {}, false);
  for (const Readouts& shot : shots) frame.shots.push_back(gather(shot, {}));
  for (const Readouts& lines : navigators_of_shots(source, layout, slice, key, shots))
    frame.navigators.push_back(gather(lines, {}, false));
  const double repeats = frame.repeats();
  for (Frame& shot : frame.shots) {
    multiply(shot, static_cast<float>(1 / std::sqrt(repeats)), false);
    shot.noise_gain /= repeats;
  }
  return frame;
}

void Assembler::mix(const ChannelMixer* mixer, Frame& frame) {
  if (mixer == nullptr) return;
  Buffer<Complex> fewer =
      mixer->outputs < frame.channels ? Buffer<Complex>(*host_, mixer->outputs * frame.size()) : Buffer<Complex>();
  (layout.conjugate ? mixer->conjugate() : *mixer)
      .apply(frame.samples.data(), (fewer.size() > 0 ? fewer : frame.samples).data(), frame.size());
  if (fewer.size() > 0) frame.samples = std::move(fewer);
  frame.channels = mixer->outputs;
  for (Frame& average : frame.averages) mix(mixer, average);
  for (Frame& shot : frame.shots) mix(mixer, shot);
  for (Frame& navigator : frame.navigators) mix(mixer, navigator);
}

Frame Assembler::assemble_frame(const Readouts& readouts, const MixerFor& mixer_for, std::span<const float> shares) {
  const std::vector<Readouts> shots =
      settings_.timed && layout.epi ? split_into_shots(source, readouts) : std::vector<Readouts>();
  const bool opposes = has_opposite_blips(source, shots);
  Frame frame = gather_averages(opposes ? lines_running(source, readouts, ascends(source, shots.front())) : readouts,
                                shares, Purpose::calibration);
  mix(mixer_for ? mixer_for(frame) : nullptr, frame);
  multiply(frame, unit_gain(largest_part(frame)), layout.conjugate);
  return frame;
}

std::vector<Frame> Assembler::assemble_references(std::span<const Readouts> references, const ChannelMixer* mixer) {
  std::vector<Frame> frames;
  float largest = 0;
  for (const Readouts& readouts : references) {
    mix(mixer, frames.emplace_back(gather_averages(readouts, {}, Purpose::calibration)));
    largest = std::max(largest, largest_part(frames.back()));
  }
  for (Frame& frame : frames) multiply(frame, unit_gain(largest), layout.conjugate);
  return frames;
}

Batch Assembler::assemble(const BatchPlan& plan, const std::optional<Whitening>& whitening, const MixerFor& mixer_for) {
  const Slice& slice = layout.slices[plan.slice];
  Batch batch{layout.solved, layout.roles.channels, plan.slice};
  batch.slices = layout.roles.multiband;
  const ChannelMixer* mixer = whitening ? &whitening->mixer : nullptr;
  float largest = 0;
  for (const FrameKey& key : plan.images) {
    const Readouts& readouts = slice.images.at(key);
    Frame& frame = batch.frames.emplace_back(gather_image(slice, key));
    if (mixer_for && batch.frames.size() == 1) mixer = mixer_for(frame);
    mix(mixer, frame);
    batch.channels = frame.channels;
    if (!layout.cartesian && settings_.frames_stand_alone) warn_of_empty_directions(*frame.sampling, journal);
    batch.labels.push_back(
        {key, std::ranges::lower_bound(layout.frames, key) - layout.frames.begin(), source.index[readouts.front()]});
    largest = std::max(largest, largest_part(frame));
  }
  if (!std::isfinite(largest)) throw Error("the samples are too large for single precision; scale them down");
  if (largest == 0) journal.warn("blank", fmt::format("the samples of slice {} are all zero", slice.counter));

  const float gain = unit_gain(largest);
  batch.image_scale = 1 / gain;
  for (Frame& frame : batch.frames) multiply(frame, gain, layout.conjugate);
  if (whitening) batch.noise_variance = whitening->noise_variance * gain * gain;
  return batch;
}

Footprint Assembler::footprint(const ScanLayout& layout, Index frames, Index samples) {
  // A sample has its position and its time beside its channels. Lines are read with their oversampling.
  const Index oversampled = layout.cartesian ? samples * layout.grid.transform.x / layout.solved.x : 0;
  return on_host<Complex>((frames * samples + oversampled) * (layout.roles.channels + 2));
}

}  // namespace mrirecon
