#include "recon/assembly/gather.hpp"

#include <limits>

#include "primitives/core/error.hpp"

namespace mrirecon {

void check_finite(const Acquisition& acquisition) {
  const AcquisitionHeader& header = acquisition.header;
  int faults = 0;
  for (Index channel = 0; channel < header.channels; ++channel) {
    const auto* values =
        reinterpret_cast<const float*>(acquisition.samples.data() + channel * header.samples + header.discard_pre);
    for (Index i = 0; i < 2 * header.kept_samples(); ++i) {
      faults |= std::abs(values[i]) <= std::numeric_limits<float>::max() ? 0 : 1;
    }
  }
  if (faults != 0) {
    throw Error(
        "the readout of line {} in slice {} holds samples that are not finite (NaN or infinity); convert the "
        "scan again",
        header.counters.line, header.counters.slice);
  }
}

}  // namespace mrirecon
