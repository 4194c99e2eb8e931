#include "recon/assembly/epi_readout.hpp"

#include <algorithm>

#include "primitives/core/error.hpp"
#include "recon/assembly/frame.hpp"
#include "recon/scan/limits.hpp"

namespace mrirecon {
namespace {

void check_epi_length(const ScanLayout& layout, const AcquisitionHeader& readout) {
  if (readout.samples > limits::epi_samples || layout.solved.x > limits::epi_samples) {
    throw Error("an EPI readout has {} samples for {} voxels, and the limit is {}", readout.samples, layout.solved.x,
                limits::epi_samples);
  }
}

}  // namespace

double stored_kx(const ScanLayout& layout, const Acquisition& readout, Index sample) {
  if (!layout.has_stored_kx) return layout.position(readout, sample).x;
  if (readout.header.trajectory_columns == 0) throw Error("a readout of the scan lacks its trajectory");
  return readout.trajectory[sample * readout.header.trajectory_columns] * layout.grid.voxel_mm.x / 1000;
}

std::vector<std::uint8_t> cells_reached(const EpiSamples& samples, Index width) {
  std::vector<std::uint8_t> reached(width);
  if (samples.k.empty()) return reached;
  const auto ends = std::ranges::minmax(samples.k);
  for (Index x = 0; x < width; ++x) {
    const auto k = static_cast<double>(signed_frequency(x, width));
    // As for other lines, the outermost cell counts although only one direction reaches it.
    reached[x] =
        k > ends.min * static_cast<double>(width) - 1.01 && k < ends.max * static_cast<double>(width) + 1.01 ? 1 : 0;
  }
  return reached;
}

EpiSamples stored_epi_samples(const ScanLayout& layout, const Acquisition& readout, double late_samples) {
  const AcquisitionHeader& header = readout.header;
  check_epi_length(layout, header);
  EpiSamples samples{{}, std::vector<double>(header.kept_samples())};
  const Index end = header.samples - header.discard_post;
  for (Index i = header.discard_pre; i < end; ++i) {
    double k = stored_kx(layout, readout, i);
    if (late_samples != 0 && header.kept_samples() > 1) {
      const double place = static_cast<double>(i) - late_samples;
      const Index before = std::clamp<Index>(std::llround(std::floor(place)), header.discard_pre, end - 2);
      k = std::lerp(stored_kx(layout, readout, before), stored_kx(layout, readout, before + 1),
                    place - static_cast<double>(before));
    }
    if (!std::isfinite(samples.k.emplace_back(k))) throw Error("the trajectory holds coordinates that are not finite");
  }
  return samples;
}

EpiSamples epi_samples(const ScanHeader& header, const ScanLayout& layout, const AcquisitionHeader& readout) {
  check_epi_length(layout, readout);
  const Trapezoid& gradient = header.encodings[layout.roles.encoding_space].trapezoid;
  const bool reversed = readout.has_any(Flag::reversed);
  const auto length = static_cast<double>(layout.placement.readout_size);
  EpiSamples samples;
  if (!(gradient.flat_top_us > 0)) {
    for (Index i = readout.discard_pre; i < readout.samples - readout.discard_post; ++i) {
      const Index k = reversed ? layout.habits.reversal_offset + readout.echo_sample() - i : i - readout.echo_sample();
      samples.k.push_back(static_cast<double>(k) / length);
    }
    samples.turns.resize(samples.k.size());
    return samples;
  }

  const double dwell_us = readout.dwell_us > 0 ? readout.dwell_us : gradient.dwell_us;
  const double window_us = dwell_us * readout.samples;
  const double whole_us = gradient.length_us();
  if (!(window_us > 0.3 * whole_us && window_us < 1.1 * whole_us) ||
      std::min(gradient.ramp_up_us, gradient.ramp_down_us) < 0) {
    throw Error(
        "the EPI readout's {} samples of {:.3g} us do not fit its gradient of {:.4g} us; correct the header's "
        "trajectoryDescription or the dwell time",
        readout.samples, dwell_us, whole_us);
  }
  // The window is taken to lie in the middle of the gradient: the delay that headers state is rounded, and what is left
  // of it shows in the navigators.
  const double start_us = (whole_us - window_us) / 2;
  const double scale = (reversed ? -1 : 1) * static_cast<double>(layout.grid.encoded.x) / length /
                       (gradient.area_until(start_us + window_us) - gradient.area_until(start_us));
  // A Siemens scanner moves the field of view by a constant receiver frequency, which is right on the flat top alone.
  const double offset = header.is_siemens() ? dot(to_vector(readout.position_mm), to_vector(readout.directions.x)) /
                                                  layout.grid.voxel_mm.x
                                            : 0;
  for (Index i = readout.discard_pre; i < readout.samples - readout.discard_post; ++i) {
    const double time_us = start_us + (static_cast<double>(i) + 0.5) * dwell_us;
    const double k = scale * (gradient.area_until(time_us) - gradient.area_until(whole_us / 2));
    samples.k.push_back(k);
    samples.turns.push_back(offset * (k - scale * (time_us - whole_us / 2)));
  }
  return samples;
}

}  // namespace mrirecon
