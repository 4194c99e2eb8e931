#pragma once

#include <functional>

#include "primitives/core/device.hpp"

namespace mrirecon {

/// The name of every primitive, as the selector knows it.
std::vector<std::string> primitive_names();

/// The median time of `work` with what it queues, after one run to warm up. It repeats for about `budget_seconds`.
double median_seconds(Device& device, const std::function<void()>& work, double budget_seconds,
                      std::size_t least_runs = 1);

/// Times the competing variants of each primitive on problems of growing size. A series ends early once a problem takes
/// long, so that a slow machine is not kept waiting.
std::vector<Timing> time_variants(Device& device);

}  // namespace mrirecon
