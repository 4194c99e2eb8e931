#pragma once

#include "recon/scan/acquisition.hpp"

namespace mrirecon {

/// How far the object surely reaches from the centre, along a straight readout that passes through the centre of
/// k-space. `k` has the place of each kept sample, rising, in cycles per the unit of the result. It is 0 if the readout
/// shows nothing but noise.
double object_reach(const Acquisition& readout, std::span<const double> k);

}  // namespace mrirecon
