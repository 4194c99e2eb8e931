#pragma once

#include "engine/job.hpp"

namespace mrirecon {

/// Upper estimates of a job's peak, in bytes: of the data and images on the host, and of the arrays of the pipeline on
/// the device where it runs. On the CPU both are needed.
double predict_host_bytes(const Job& job);
double predict_device_bytes(const Job& job, bool on_gpu);

/// What has to fit a device's memory.
double predict_bytes(const Job& job, bool on_gpu);

/// Lowers the images and then the channels that a job takes at once, until it fits. If even one of each is too much,
/// it returns false and leaves the job at that.
bool fit_memory(Job& job, double available_bytes, bool on_gpu);

/// Such as "1.5 GiB".
std::string format_bytes(double bytes);

}  // namespace mrirecon
