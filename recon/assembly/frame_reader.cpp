#include "recon/assembly/frame_reader.hpp"

#include <algorithm>

#include "recon/assembly/gather.hpp"
#include "recon/assembly/spikes.hpp"

namespace mrirecon {

Acquisition FrameReader::fetch(Index readout, Scratch& scratch) {
  const Acquisition stored = source.fetch(readout, scratch.buffer);
  const bool seeks_spikes = layout.corrections.spikes == Correction::automatic;
  // Finite powers also show that the samples are finite, so that one pass serves both checks.
  if (!seeks_spikes || !sample_powers(stored, scratch.powers)) {
    check_finite(stored);
    return stored;
  }
  // A spike may ring, but only between Cartesian lines do the neighbours tell a wide one from a peak of the object.
  std::vector<Spike> spikes = find_peaks(scratch.powers, stored.header.discard_pre, layout.cartesian ? 7 : 3);
  std::erase_if(spikes,
                [&](const Spike& peak) { return belongs_to_object(peak, stored, readout, source, layout, readouts); });
  if (spikes.empty()) return stored;

  scratch.mended.assign(stored.samples.begin(), stored.samples.end());
  for (const Spike& spike : spikes) bridge(spike, stored.header, scratch.mended);
  const std::lock_guard lock(mutex_);
  spiked_.push_back(readout);
  return {stored.header, stored.trajectory, scratch.mended};
}

}  // namespace mrirecon
