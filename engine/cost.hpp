#pragma once

#include "engine/job.hpp"
#include "primitives/tuning/tuning.hpp"

namespace mrirecon {

/// The kind of reconstruction, as tuning measures it.
const char* kind_of(const Job& job);

/// The time that a job takes on a device, start-up and transfers included, less the work on the host, which is the same
/// for either. `core_seconds` is the work in its footprint, and `tuning` may be null. A GPU starts once for all
/// `scans`.
double predict_cpu_seconds(const Job& job, double core_seconds, const DeviceTuning* tuning);
double predict_gpu_seconds(const Job& job, double core_seconds, const DeviceTuning* tuning, Index scans = 1);

}  // namespace mrirecon
