#pragma once

#include "engine/job.hpp"

namespace mrirecon {

/// How a job is cut up for one device, and what it then takes. No way of cutting it changes an image.
struct Fit {
  Index images_at_once;
  Index channels_at_once;
  /// The sets of coil maps that it has memory for.
  Index map_sets;
  /// For the whole job. It is the sum of what the job's steps say of themselves.
  Footprint footprint = {};
  /// What has to fit the device's memory. On the CPU that includes the host's part.
  double bytes = 0;
};

/// Whether a job's batches may still be made smaller, or are being read as they are.
enum class Reading { as_solved, as_planned };

/// Lowers the images and then the channels that a job takes at once, until it needs no more than `budget_bytes`. If
/// even one of each is too much, the result is for that, and exceeds the budget. With `Reading::as_solved` the caller
/// is to split the job's batches to match. By default the job has as many sets of maps as it asks for, or else one.
Fit fit_memory(const Job& job, Device& device, double budget_bytes = INFINITY, Reading reading = Reading::as_planned,
               std::optional<Index> map_sets = {});

/// Why a fit exceeds its budget, as a sentence, with what the user can do.
std::string describe_shortage(const Job& job, const Fit& fit, bool on_gpu, double budget_bytes);

/// Such as "1.5 GiB".
std::string format_bytes(double bytes);

}  // namespace mrirecon
