#pragma once

#include "recon/scan/roles.hpp"

namespace mrirecon {

/// The samples that a readout would have if its echo were not asymmetric.
Index symmetric_samples(const AcquisitionHeader& readout);

/// Widens the encoded space of Cartesian readouts that are oversampled although the header does not say so. `factor`
/// is the user's word for that. Throws where neither the header nor the samples tell.
void admit_oversampling(ScanSource& source, const Roles& roles, std::optional<double> factor, EncodingSpace& space,
                        Journal& journal);

}  // namespace mrirecon
