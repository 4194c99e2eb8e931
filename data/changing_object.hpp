#pragma once

#include <functional>

#include "data/simulate.hpp"

namespace mrirecon {

/// An object that is a sum of a few images, whose weights change from readout to readout.
struct ChangingObject {
  Index components;
  /// A component's image, with the slices along z.
  std::function<std::vector<Complex>(Index component)> image;
  std::function<float(Index component, const AcquisitionHeader&)> weight;
};

/// The phantom as tissues that each have one T1 and T2, under the protocol's series. A voxel at an edge is a mixture of
/// them, and has no true times. It gives the readouts their contrasts, and the header and the simulation all that
/// belongs to the series.
ChangingObject make_series(const Protocol& protocol, Simulation& simulation);

/// The phantom at the positions of a breath. It gives the readouts their time stamps, and the simulation the position
/// at each.
ChangingObject make_breathing(const Protocol& protocol, Simulation& simulation);

/// The signal of FISP after an inversion, as the mean of isochromats that are spread evenly in phase.
std::vector<double> fisp_by_isochromats(const Schedule& schedule, double echo_ms, double inversion_ms, double t1_ms,
                                        double t2_ms);

}  // namespace mrirecon
