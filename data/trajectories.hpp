#pragma once

#include "data/protocol.hpp"

namespace mrirecon {

/// The readouts of one slice, in the order acquired.
struct Sequence {
  /// With flags, counters, samples and centre sample.
  std::vector<AcquisitionHeader> readouts;
  /// Of all samples, one readout after another.
  std::vector<KPoint> points;
  /// Likewise, from the echo. Only for a protocol with off-resonance.
  std::vector<float> times_s;
};

Sequence make_sequence(const Protocol& protocol);

}  // namespace mrirecon
