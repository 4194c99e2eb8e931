#include "recon/assembly/assembler.hpp"

#include <algorithm>

#include "primitives/core/error.hpp"
#include "primitives/core/simd.hpp"
#include "recon/assembly/empty_directions.hpp"
#include "recon/assembly/gather.hpp"

namespace mrirecon {
namespace {

float largest_part(const Complex* values, Index size) {
  const auto* parts = reinterpret_cast<const float*>(values);
  float largest = 0;
#pragma omp parallel for simd reduction(max : largest)
  for (Index i = 0; i < 2 * size; ++i) largest = std::max(largest, std::abs(parts[i]));
  return largest;
}

/// A power of two, so that scaling by it changes no digit.
float unit_gain(float largest) { return std::isnormal(largest) ? std::ldexp(1.0F, -std::ilogb(largest)) : 1.0F; }

void multiply(Complex* values, Index size, float gain, bool conjugate) {
  const float imaginary_gain = conjugate ? -gain : gain;
#pragma omp parallel for
  for (Index i = 0; i < size; ++i) values[i] = {values[i].re * gain, values[i].im * imaginary_gain};
}

void mix(const ChannelMixer& mixer, Batch& batch) {
  const auto mix_frame = [&](Frame& frame) {
    mixer.apply(frame.samples.data(), frame.samples.data(), frame.size());
    frame.channels = mixer.outputs;
  };
  std::ranges::for_each(batch.frames, mix_frame);
  if (batch.other_calibration) mix_frame(*batch.other_calibration);
  if (!batch.supplied_maps.empty()) {
    // Maps that the batch owns already are mixed in place.
    if (batch.own_maps.empty()) batch.own_maps.resize(mixer.outputs * voxels(batch.shape));
    mixer.apply(batch.supplied_maps.data(), batch.own_maps.data(), voxels(batch.shape));
    batch.supplied_maps = std::span(batch.own_maps).first(mixer.outputs * voxels(batch.shape));
  }
  batch.channels = mixer.outputs;
}

/// Brings the mean of sum |S|^2 to 1 where the maps are not zero, so that lambda means what it does for estimated maps.
void normalise_maps(Batch& batch) {
  const Index size = voxels(batch.shape);
  double total = 0;
  Index covered = 0;
  constexpr Index block = 1024;
#pragma omp parallel for reduction(+ : total, covered)
  for (Index first = 0; first < size; first += block) {
    const Index count = std::min(block, size - first);
    double sums[block] = {};
    simd::dispatch([&]<int Lanes>() {
      for (Index channel = 0; channel < batch.channels; ++channel) {
        const Complex* values = batch.supplied_maps.data() + channel * size + first;
        for (Index i = 0; i < count; ++i)
          sums[i] += double{values[i].re} * values[i].re + double{values[i].im} * values[i].im;
      }
    });
    for (const double sum : sums) {
      total += sum;
      covered += sum > 0 ? 1 : 0;
    }
  }
  if (!std::isfinite(total)) throw Error("the coil maps hold values that are not finite");
  if (covered == 0) return;
  batch.map_gain = static_cast<float>(std::sqrt(static_cast<double>(covered) / total));
  batch.image_scale *= batch.map_gain;
}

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

Assembler::Assembler(ScanSource& source, const ScanLayout& layout, const SideInputs& inputs, const Options& options,
                     Journal& journal)
    : source_(source),
      layout_(layout),
      coil_maps_(inputs.coil_maps),
      anatomy_(inputs.anatomy),
      field_map_(inputs.field_map),
      to_hertz_(options.field_units == FieldUnits::hertz ? 1 : static_cast<float>(1 / two_pi)),
      channels_(options.channels_kept(layout.roles.channels)),
      frames_stand_alone_(!options.couples_frames()),
      journal_(journal),
      whitening_(measure_noise(source, layout, inputs.noise, options.reading.noise_dwell_us, journal)) {
  if (options.measures_noise() && !whitening_) {
    throw Error("--snr-units and --g-factor need a noise scan, and this scan has no usable one; give it with --noise");
  }
  if (layout.epi) epi_.emplace(*host_, source, layout, journal);
  journal.note("whitened", whitening_.has_value());
  journal.note("virtual_coils", channels_);
  if (coil_maps_ == nullptr) return;
  if (coil_maps_->count != layout.roles.channels) {
    throw Error("the coil maps have {} coils but the scan has {} channels", coil_maps_->count, layout.roles.channels);
  }
  const Shape& given = coil_maps_->shape;
  const Shape& image = layout.grid.image;
  const Shape slice = slice_of_maps();
  if (given.z % std::ssize(layout.slices) != 0 || (slice != image && slice != layout.solved)) {
    throw Error("the coil maps are {} x {} x {} but the image is {} x {} x {}", given.x, given.y, given.z, image.x,
                image.y, image.z * std::ssize(layout.slices));
  }
  if (voxels(slice) < voxels(layout.solved)) {
    journal.warn("coil maps", fmt::format("the coil maps do not cover the oversampled matrix of {} x {} x {}; anything "
                                          "out there will fold into the image",
                                          layout.solved.x, layout.solved.y, layout.solved.z));
  }
}

Shape Assembler::slice_of_maps() const {
  return {coil_maps_->shape.x, coil_maps_->shape.y, coil_maps_->shape.z / std::ssize(layout_.slices)};
}

void Assembler::supply_maps(Batch& batch) const {
  batch.supplied_maps = coil_maps_->values;
  const Shape shape = slice_of_maps();
  if (layout_.slices.size() == 1 && shape == layout_.solved) return;
  for (Index channel = 0; channel < coil_maps_->count; ++channel) {
    const auto map =
        batch.supplied_maps.subspan(channel * voxels(coil_maps_->shape) + batch.slice * voxels(shape), voxels(shape));
    const std::vector<Complex> padded = resize_about_centre(map, shape, layout_.solved);
    batch.own_maps.resize(coil_maps_->count * padded.size());
    std::ranges::copy(padded, batch.own_maps.begin() + channel * std::ssize(padded));
  }
  batch.supplied_maps = batch.own_maps;
}

Frame Assembler::gather(const Readouts& readouts) {
  const bool timed = field_map_ != nullptr;
  Frame frame = !layout_.cartesian              ? gather_trajectory(*host_, source_, layout_, readouts, timed, journal_)
                : epi_ && epi_->takes(readouts) ? epi_->gather(readouts, timed)
                                                : gather_lines(*host_, source_, layout_, readouts, timed);
  frame.reversed = source_.index[readouts.front()].has_any(Flag::reversed);
  return frame;
}

void Assembler::place_images(const Slice& slice, Batch& batch) {
  Geometry grid = slice.geometry;
  grid.matrix = batch.shape;
  if (anatomy_) batch.anatomy = anatomy_(grid, slice.geometry.matrix, journal_);
  batch.field_factor = layout_.field_factor;
  if (!field_map_) return;
  batch.off_resonance_hz = field_map_(grid, slice.geometry.matrix, journal_);
  float largest = 0;
  for (float& value : batch.off_resonance_hz)
    largest = std::max(largest, std::abs(value *= to_hertz_ * layout_.field_factor));
  if (largest > 1500 || (largest > 0 && largest < 6.3F)) {
    journal_.warn(
        "field units",
        fmt::format("the field map reaches {:.3g} Hz, which is implausible; {}", largest,
                    largest > 1500
                        ? "if it is in rad/s, give --field-units rad/s, and if those are outliers, mask them with NaN"
                        : "if it is a phase or in ppm, convert it to Hz"));
  }
}

Batch Assembler::assemble(const BatchPlan& plan, bool with_calibration) {
  const Slice& slice = layout_.slices[plan.slice];
  Batch batch;
  batch.shape = layout_.solved;
  batch.channels = layout_.roles.channels;
  batch.slice = plan.slice;
  batch.keys = plan.images;
  place_images(slice, batch);
  float largest = 0;
  for (const FrameKey& key : plan.images) {
    const Frame& frame = batch.frames.emplace_back(gather(slice.images.at(key)));
    if (!layout_.cartesian && frames_stand_alone_) warn_of_empty_directions(*frame.sampling, journal_);
    batch.frame_numbers.push_back(std::ranges::lower_bound(layout_.frames, key) - layout_.frames.begin());
    const auto add_time = [&](const std::vector<double>& by_contrast, std::vector<double>& times) {
      if (key.contrast < by_contrast.size()) times.push_back(by_contrast[key.contrast]);
    };
    add_time(source_.header.echo_times_ms, batch.echo_times_ms);
    add_time(source_.header.inversion_times_ms, batch.inversion_times_ms);
    largest = std::max(largest, largest_part(frame.samples.data(), frame.size() * frame.channels));
  }
  if (!std::isfinite(largest)) throw Error("the samples are too large for single precision; scale them down");
  if (largest == 0) journal_.warn("blank", fmt::format("the samples of slice {} are all zero", slice.counter));
  const float gain = unit_gain(largest);
  batch.image_scale = 1 / gain;
  for (Frame& frame : batch.frames)
    multiply(frame.samples.data(), frame.size() * frame.channels, gain, layout_.conjugate);

  const bool compress = channels_ < batch.channels;
  if ((with_calibration || compress) && plan.calibration != slice.images.at(plan.images.front())) {
    Frame& frame = batch.other_calibration.emplace(gather(plan.calibration));
    const Index size = frame.size() * frame.channels;
    multiply(frame.samples.data(), size, unit_gain(largest_part(frame.samples.data(), size)), layout_.conjugate);
  }
  if (coil_maps_ != nullptr) supply_maps(batch);
  if (whitening_) {
    mix(whitening_->mixer, batch);
    batch.noise_variance = whitening_->noise_variance * gain * gain;
  }
  if (compress) mix(principal_channels(batch.calibration(), channels_, journal_), batch);
  if (coil_maps_ != nullptr) normalise_maps(batch);
  return batch;
}

}  // namespace mrirecon
