#include "recon/assembly/epi_profiles.hpp"

#include <algorithm>
#include <bit>

#include "primitives/core/parallel.hpp"
#include "recon/assembly/frame.hpp"
#include "recon/assembly/profile_map.hpp"

namespace mrirecon {

EpiProfiles::EpiProfiles(std::shared_ptr<ProfileMaps> maps)
    : maps_(maps ? std::move(maps) : std::make_shared<ProfileMaps>()) {}

std::shared_ptr<const EpiProfiles::Regridding> EpiProfiles::regridding_of(const Acquisition& acquisition,
                                                                          const FrameReader& reader,
                                                                          double late_samples) {
  const ScanLayout& layout = reader.layout;
  const AcquisitionHeader& readout = acquisition.header;
  const Index width = layout.solved.x;
  const double offset_mm = dot(to_vector(readout.position_mm), to_vector(readout.directions.x));
  std::vector<Index> key{readout.has_any(Flag::reversed) ? 1 : 0,
                         readout.samples,
                         readout.centre_sample,
                         readout.discard_pre,
                         readout.discard_post,
                         std::bit_cast<std::int32_t>(readout.dwell_us),
                         std::llround(20 * offset_mm),
                         std::llround(1000 * late_samples)};
  const bool is_stored = !layout.cartesian || layout.has_stored_kx;
  for (Index i = readout.discard_pre; is_stored && i < readout.samples - readout.discard_post; i += 8)
    key.push_back(std::llround(100 * static_cast<double>(width) * stored_kx(layout, acquisition, i)));
  const auto found = regriddings_.find(key);
  if (found != regriddings_.end()) return found->second;

  EpiSamples samples = is_stored ? stored_epi_samples(layout, acquisition, late_samples)
                                 : epi_samples(reader.source.header, layout, readout);
  // The samples are conjugated later, with all others.
  if (layout.conjugate) std::ranges::transform(samples.turns, samples.turns.begin(), std::negate<>());
  Regridding made{maps_->of(samples, width, layout.conjugate), cells_reached(samples, width), 0};
  const std::size_t centre =
      std::ranges::min_element(samples.k, {}, [](double k) { return std::abs(k); }) - samples.k.begin();
  if (samples.k.size() > 1)
    made.central_step = samples.k[std::max<std::size_t>(centre, 1)] - samples.k[std::max<std::size_t>(centre, 1) - 1];
  made.noise_gain = made.map->squared_norm() * static_cast<double>(width) /
                    static_cast<double>(std::max<Index>(std::ranges::count(made.acquired, 1), 1));
  // Slices that differ in their offset would otherwise pile up matrices without bound.
  if (regriddings_.size() > 64) regriddings_.clear();
  return regriddings_[key] = std::make_shared<Regridding>(std::move(made));
}

EpiProfiles::Lines EpiProfiles::read(FrameReader& reader, const Readouts& readouts, double late_samples) {
  const Index channels = reader.layout.roles.channels;
  const Index width = reader.layout.solved.x;
  Lines lines{HostArray<Complex>(readouts.size() * channels * width), {readouts.size(), nullptr}};
  std::mutex mutex;
  struct Scratch {
    FrameReader::Scratch reading;
    std::vector<Complex> mapping;
  };
  in_parallel<Scratch>(std::ssize(readouts), [&](Scratch& scratch, Index r) {
    const Acquisition readout = reader.fetch(readouts[r], scratch.reading);
    const AcquisitionHeader& header = readout.header;
    {
      const std::lock_guard lock(mutex);
      lines.regriddings[r] = regridding_of(readout, reader, late_samples);
    }
    lines.regriddings[r]->map->apply(readout.samples.data() + header.discard_pre, header.samples, channels,
                                     lines.values.data() + r * channels * width, scratch.mapping);
  });
  return lines;
}

}  // namespace mrirecon
