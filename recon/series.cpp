#include "recon/series.hpp"

namespace mrirecon {

ImageLabel label_of(const ScanSource& source, const Slice& slice, const FrameKey& frame) {
  const auto found = slice.images.find(frame);
  const Readouts& readouts = (found != slice.images.end() ? found : slice.images.begin())->second;
  ImageLabel label{slice.geometry, source.index[readouts.front()]};
  Counters& counters = label.readout.counters;
  counters.contrast = frame.contrast;
  counters.phase = frame.phase;
  counters.repetition = frame.repetition;
  counters.set = frame.set;
  const Vector centre = to_vector(label.readout.position_mm);
  const auto directions = directions_of(label.readout);
  if (slice.moves && directions && std::isfinite(dot(centre, centre))) {
    label.geometry.centre_mm = centre;
    label.geometry.directions = *directions;
  }
  return label;
}

}  // namespace mrirecon
